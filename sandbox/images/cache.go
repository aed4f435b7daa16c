package images

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// A piece is one directory of the cache. Its name is a hash of its inputs, and it
// appears there only when it is complete.
type piece struct {
	name     string
	title    string   // for progress
	inputs   []string // all that decides the content, beside the pieces it is made from
	from     []*piece
	programs []program // what the host needs to build it
	// fill writes the piece into dir. scratch is on the same file system, and is thrown away.
	fill func(ctx context.Context, dir, scratch string) error

	dir   string
	ready chan struct{}
}

func (p *piece) path(name string) string { return filepath.Join(p.dir, name) }

func (p *piece) exists() bool {
	_, err := os.Stat(p.dir)
	return err == nil
}

// cache builds a graph of pieces.
type cache struct {
	dir      string
	progress *log.Logger
	pieces   []*piece
}

func newCache(dir string, progress io.Writer) *cache {
	if progress == nil {
		progress = io.Discard
	}
	return &cache{dir: dir, progress: log.New(progress, "", 0)}
}

// add returns the cache's own piece if it has one with these inputs.
func (c *cache) add(p piece) *piece {
	key := sha256.New()
	fmt.Fprintf(key, "%q", p.inputs)
	for _, source := range p.from {
		fmt.Fprintf(key, "%q", filepath.Base(source.dir))
	}
	p.dir = filepath.Join(c.dir, fmt.Sprintf("%s-%x", p.name, key.Sum(nil)[:6]))
	if i := slices.IndexFunc(c.pieces, func(other *piece) bool { return other.dir == p.dir }); i >= 0 {
		return c.pieces[i]
	}
	p.ready = make(chan struct{})
	c.pieces = append(c.pieces, &p)
	return &p
}

func (c *cache) missing() []*piece {
	var missing []*piece
	for _, p := range c.pieces {
		if !p.exists() {
			missing = append(missing, p)
		}
	}
	return missing
}

// build starts each missing piece as soon as those it is made from are there.
func (c *cache) build(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, p := range c.pieces {
		group.Go(func() error {
			for _, source := range p.from {
				select {
				case <-source.ready:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			if err := c.ensure(ctx, p); err != nil {
				return fmt.Errorf("building %s: %w", p.title, err)
			}
			close(p.ready)
			return nil
		})
	}
	return group.Wait()
}

func (c *cache) ensure(ctx context.Context, p *piece) error {
	if p.exists() {
		return nil
	}
	start := time.Now()
	c.progress.Printf("Building %s", p.title)
	defer c.reportWhileBuilding(p, start)()
	lock, err := lockFile(ctx, p.dir+".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if !p.exists() { // unless the last holder of the lock built it
		if err := fillAtomically(ctx, p); err != nil {
			return err
		}
	}
	c.progress.Printf("Built %s in %s", p.title, time.Since(start).Round(time.Second))
	return nil
}

func (c *cache) reportWhileBuilding(p *piece, start time.Time) (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(30 * time.Second):
				c.progress.Printf("Still building %s (%s)", p.title, time.Since(start).Round(time.Second))
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}

func fillAtomically(ctx context.Context, p *piece) error {
	partial := p.dir + ".partial"
	if err := os.RemoveAll(partial); err != nil { // left by a build that was killed
		return err
	}
	defer os.RemoveAll(partial)
	dir, scratch := filepath.Join(partial, "piece"), filepath.Join(partial, "scratch")
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.Mkdir(scratch, 0o755)); err != nil {
		return err
	}
	if err := p.fill(ctx, dir, scratch); err != nil {
		return err
	}
	return os.Rename(dir, p.dir)
}

// lockFile polls, because a blocking flock could not be cancelled. Closing the file unlocks it.
func lockFile(ctx context.Context, path string) (*os.File, error) {
	// The cache holds set-user-ID programs, which other users of the host should not reach.
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	for {
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, unix.EWOULDBLOCK) {
			select {
			case <-time.After(100 * time.Millisecond):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		file.Close()
		return nil, err
	}
}
