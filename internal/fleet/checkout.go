package fleet

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// The limits of a commit. A few kilobytes of Git objects can stand for far more.
const (
	mostFiles = 200_000
	mostBytes = 4 << 30
)

// checkout is the files of one commit, in a directory from which no link leads out. It is an fs.FS.
type checkout struct {
	commit string
	root   *os.Root
	// broken are the links that led out, or nowhere. Each now points at itself.
	broken     map[string]bool
	submodules []string
}

var (
	errOutside    = errors.New("it is outside the repository")
	errBrokenLink = errors.New("it is a link that leads out of the repository, or nowhere")
)

// check says why a path from the checkout's root may not be read, if it may not.
func (c *checkout) check(name string) error {
	if !fs.ValidPath(name) {
		return errOutside
	}
	for above := name; above != "."; above = path.Dir(above) {
		if c.broken[above] {
			return errBrokenLink
		}
	}
	return nil
}

// Open opens a file of the checkout.
func (c *checkout) Open(name string) (fs.File, error) {
	if err := c.check(name); err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return c.root.FS().Open(name)
}

func (c *checkout) remove() {
	_ = c.root.Close()
	_ = os.RemoveAll(c.root.Name()) // What is left goes with the run's directory.
}

// blob is a file or a link of a commit.
type blob struct {
	id, name string
	size     int64
	isLink   bool
}

// checkOut writes the commit's files as they are stored. Git's own checkout would heed the repository's attributes,
// which can run filters and make them fetch from elsewhere.
func (r *repository) checkOut(ctx context.Context, commit string) (*checkout, error) {
	dir, err := os.MkdirTemp(path.Dir(r.dir), "checkout-")
	if err != nil {
		return nil, err
	}
	c := &checkout{commit: commit, broken: map[string]bool{}}
	if c.root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	var blobs []blob
	err = r.stream(ctx, nil, func(listing *bufio.Reader) (err error) {
		blobs, err = c.list(listing)
		return err
	}, "ls-tree", "-r", "-l", "-z", commit)
	if err == nil {
		var ids strings.Builder
		for _, b := range blobs {
			ids.WriteString(b.id + "\n")
		}
		err = r.stream(ctx, strings.NewReader(ids.String()), func(contents *bufio.Reader) error { return c.write(blobs, contents) }, "cat-file", "--batch", "--buffer")
	}
	if err != nil {
		c.remove()
		return nil, fmt.Errorf("cannot check out %.12s: %w", commit, err)
	}
	return c, nil
}

// stream hands git's output to read, and stops git if that fails.
func (r *repository) stream(ctx context.Context, stdin io.Reader, read func(*bufio.Reader) error, args ...string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	command := r.command(ctx, args...)
	command.Stdin = stdin
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	if err := read(bufio.NewReader(output)); err != nil {
		cancel()
		_ = command.Wait()
		return err
	}
	return command.Wait()
}

func (c *checkout) list(listing *bufio.Reader) ([]blob, error) {
	var blobs []blob
	for total := int64(0); total <= mostBytes && len(blobs)+len(c.submodules) <= mostFiles; {
		line, err := listing.ReadString(0)
		if errors.Is(err, io.EOF) {
			return blobs, nil
		}
		about, name, _ := strings.Cut(strings.TrimSuffix(line, "\x00"), "\t")
		fields := strings.Fields(about) // mode, type, ID and size
		if err != nil || len(fields) != 4 {
			return nil, errors.Join(err, errors.New("git's listing cannot be read"))
		}
		if fields[1] != "blob" {
			c.submodules = append(c.submodules, name)
			continue
		}
		size, err := strconv.ParseInt(fields[3], 10, 64)
		if err != nil {
			return nil, err
		}
		blobs, total = append(blobs, blob{fields[2], name, size, fields[0] == "120000"}), total+size
	}
	return nil, fmt.Errorf("it passes the limit of %d files or %d GiB", mostFiles, mostBytes>>30)
}

func (c *checkout) write(blobs []blob, contents *bufio.Reader) error {
	links := map[string]string{}
	for _, b := range blobs {
		// Each comes after a line about it, and before a line break.
		if _, err := contents.ReadString('\n'); err != nil {
			return err
		}
		if err := c.root.MkdirAll(path.Dir(b.name), 0o700); err != nil {
			return err
		}
		content := io.LimitReader(contents, b.size)
		var err error
		if b.isLink {
			var target []byte
			target, err = io.ReadAll(io.LimitReader(content, longestLink))
			links[b.name] = string(target)
		} else {
			err = c.writeFile(b.name, content)
		}
		if err == nil {
			_, err = io.Copy(io.Discard, io.MultiReader(content, io.LimitReader(contents, 1)))
		}
		if err != nil {
			return err
		}
	}
	return c.link(links)
}

// longestLink is more than any system takes.
const longestLink = 8192

func (c *checkout) writeFile(name string, content io.Reader) error {
	file, err := c.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// link makes the links, and breaks each that leads out: charts and manifests are read by code that would follow it.
// Where one leads can depend on others, so all are made before any is judged.
func (c *checkout) link(links map[string]string) error {
	for name, target := range links {
		_ = c.root.Symlink(target, name) // One that cannot be made is found next.
	}
	for name := range links {
		if _, err := c.root.Stat(name); err != nil {
			c.broken[name] = true
		}
	}
	for name := range c.broken {
		if err := errors.Join(c.root.RemoveAll(name), c.root.Symlink(path.Base(name), name)); err != nil {
			return err
		}
	}
	return nil
}
