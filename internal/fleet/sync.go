// Package fleet keeps the clusters that a Git repository describes as it says. It finds them and takes them in
// turn; how one is applied is its caller's business.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"kubestead/api"
	"kubestead/internal/cluster"
	"kubestead/internal/engine"
	"kubestead/internal/formats/siteconfig"
)

// Options say what to keep in step, and how.
type Options struct {
	// Repository is a URL or a path, Ref a branch, tag or commit, and Path a place in it.
	Repository, Ref, Path string
	// Once ends the run after one round. Otherwise another begins every Interval.
	Once     bool
	Interval time.Duration
	// Parallel is the most sites that are applied at a time.
	Parallel    int
	AllowDelete bool

	// Apply changes a site if approve lets it, and returns what it changed.
	Apply func(ctx context.Context, site *Site, approve func([]engine.Change) error) ([]engine.Change, error)
	// Report takes the outcome for each site, and Note all other news. They are never called at the same time.
	Report func(Status)
	Note   func(string)
}

// Validate checks the options that come from the user.
func (o *Options) Validate() error {
	switch start := o.start(); {
	case o.Repository == "":
		return errors.New("the repository has no name")
	case strings.ContainsAny(o.Ref, ":*^~ ") || strings.IndexAny(o.Ref, "+-") == 0:
		return fmt.Errorf("--ref %q is not a branch, a tag or a commit's whole ID", o.Ref)
	case start == ".." || strings.HasPrefix(start, "../"):
		return fmt.Errorf("--path %s is outside the repository", o.Path)
	case o.Parallel < 1:
		return errors.New("--parallel must be at least 1")
	case !o.Once && o.Interval <= 0:
		return errors.New("--interval must be more than 0")
	}
	return nil
}

func (o *Options) start() string { return path.Join(".", o.Path) }

// State is how a site came out of a round.
type State string

// The states.
const (
	Unchanged State = "unchanged"
	Applied   State = "applied"
	// Held is a site whose file says holdInstallation.
	Held State = "held"
	// Invalid is a site whose files are at fault, and Refused one that was stopped before any change.
	Invalid State = "invalid"
	Refused State = "refused"
	Failed  State = "failed"
)

// Status is the outcome for one site.
type Status struct {
	Time    time.Time       `json:"time"`
	Name    string          `json:"name,omitempty"`
	File    string          `json:"file"`
	Commit  string          `json:"commit"`
	State   State           `json:"state"`
	Changes []engine.Change `json:"changes,omitempty"`
	Error   string          `json:"error,omitempty"`
}

// run is one call of Sync.
type run struct {
	Options
	repository *repository
	slots      chan struct{}
	rounds     sync.WaitGroup

	// commit is that of the last round, and known are the clusters that it or an earlier one had.
	commit string
	known  map[string]bool

	mu sync.Mutex
	// busy are the sites that are being applied, or wait their turn.
	busy map[string]bool
	// reports counts the outcomes, and failures those with an error.
	reports, failures int
}

// Sync applies the repository's sites until ctx ends or, with Once, until each has had its turn.
// A site that is still at work when a round begins sits that round out, and holds up no other.
func Sync(ctx context.Context, o Options) error {
	dir, err := os.MkdirTemp("", "kubestead-sync-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r := &run{Options: o, slots: make(chan struct{}, o.Parallel), known: map[string]bool{}, busy: map[string]bool{}}
	if r.repository, err = newRepository(ctx, o.Repository, o.Ref, dir); err != nil {
		return err
	}
	defer r.rounds.Wait()
	// What is wrong at the start is more likely a slip on the command line than a passing fault.
	if err := r.round(ctx); err != nil {
		return err
	}
	if o.Once {
		if r.rounds.Wait(); r.failures > 0 {
			return fmt.Errorf("%d of %d sites are not as the repository says", r.failures, r.reports)
		}
		return ctx.Err()
	}
	ticker := time.NewTicker(o.Interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
			if err := r.round(ctx); err != nil && ctx.Err() == nil {
				r.note("%v", err)
			}
		}
	}
}

func (r *run) note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Note(fmt.Sprintf(format, args...))
}

// round fetches, and starts each site that is not busy.
func (r *run) round(ctx context.Context) error {
	commit, err := r.repository.fetch(ctx)
	if err != nil {
		return err
	}
	c, err := r.repository.checkOut(ctx, commit)
	if err != nil {
		return err
	}
	var applying sync.WaitGroup
	defer r.rounds.Go(func() {
		applying.Wait()
		c.remove()
	})
	sites, notes, err := discover(c, r.start())
	if err != nil {
		return err
	}
	if commit != r.commit {
		r.commit = commit
		r.announce(sites, notes)
	}
	for _, site := range sites {
		switch {
		case site.err != nil:
			r.finish(site, Status{Commit: commit, State: Invalid, Error: site.err.Error()})
		case site.Cluster != nil && siteconfig.IsHeld(site.Cluster.Notes):
			r.finish(site, Status{Commit: commit, State: Held})
		case r.claim(site):
			applying.Go(func() { r.apply(ctx, c, site) })
		}
	}
	return nil
}

// announce tells what there is to know of a new commit.
func (r *run) announce(sites []*Site, notes []string) {
	names := map[string]bool{}
	unreadable := false
	for _, site := range sites {
		names[site.Name], unreadable = true, unreadable || site.Name == "" && site.err != nil
		if site.Cluster != nil && len(site.Cluster.Notes) > 0 {
			notes = append(notes, fmt.Sprintf("%s: `kubestead convert -f %s` lists the fields that are ignored or changed", site.Name, site.File))
		}
	}
	for name := range r.known {
		if !names[name] && !unreadable && name != "" {
			notes = append(notes, name+" is no longer in the repository, and is left running; `kubestead destroy` removes it")
			delete(r.known, name)
		}
	}
	for name := range names {
		r.known[name] = true
	}
	if len(sites) == 0 {
		notes = append(notes, "there is no cluster at "+r.start())
	}
	for _, note := range notes {
		r.note("%.12s: %s", r.commit, note)
	}
}

func (r *run) claim(site *Site) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	free := !r.busy[site.key()]
	r.busy[site.key()] = true
	return free
}

func (r *run) finish(site *Site, status Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reports++; status.Error != "" {
		r.failures++
	}
	status.Time, status.Name, status.File = time.Now(), site.Name, site.File
	r.Report(status)
}

func (r *run) apply(ctx context.Context, c *checkout, site *Site) {
	r.slots <- struct{}{}
	defer func() {
		<-r.slots
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.busy, site.key())
	}()
	if ctx.Err() != nil {
		return
	}
	changes, err := r.applyAlone(engine.WithListener(ctx, r.listener(site)), site)
	status := Status{Commit: c.commit, State: Applied, Changes: changes}
	_, refused := errors.AsType[engine.Refusal](err)
	problems, aboutFile := errors.AsType[api.Problems](err)
	switch {
	case refused:
		status.State = Refused
	case aboutFile:
		status.State = Invalid
	case err != nil:
		status.State = Failed
	case len(changes) == 0:
		status.State = Unchanged
	}
	if aboutFile && site.Cluster != nil {
		err = site.Cluster.Locate(problems)
	}
	if err != nil {
		status.Error = strings.ReplaceAll(err.Error(), c.root.Name()+"/", "")
	}
	r.finish(site, status)
}

// applyAlone keeps even a crash on one site from ending the work on the others.
func (r *run) applyAlone(ctx context.Context, site *Site) (_ []engine.Change, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("kubestead has a fault: %v\n%s", fault, debug.Stack())
		}
	}()
	return r.Apply(ctx, site, r.approve)
}

// listener passes on the few events that are worth a line while many sites are at work.
func (r *run) listener(site *Site) engine.Listener {
	return func(e engine.Event) {
		switch e.Type {
		case engine.Began:
			r.note("%s: applying, in %d steps", site.key(), e.Steps)
		case engine.Warning:
			r.note("%s: warning: %s", site.key(), strings.TrimPrefix(e.Step+": "+e.Message, ": "))
		}
	}
}

func (r *run) approve(changes []engine.Change) error {
	if r.AllowDelete {
		return nil
	}
	return cluster.RefuseLoss(changes, "sync")
}
