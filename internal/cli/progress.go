package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"kubestead/internal/engine"
	"kubestead/internal/trace"
	"kubestead/internal/ui"
)

// watch shows the events under the context that it returns, and logs them as
// JSON lines, in place of the last run's of that name. stop prints where the time went.
func (a *app) watch(ctx context.Context, name string) (_ context.Context, stop func()) {
	a.outlastReaders()
	progress := ui.NewProgress(a.stderr)
	recorder := new(trace.Recorder)
	a.recorder = recorder
	var mu sync.Mutex
	var log io.WriteCloser
	return engine.WithListener(ctx, func(e engine.Event) {
			progress.Listen(e)
			recorder.Listen(e)
			mu.Lock()
			defer mu.Unlock()
			if e.Type == engine.Began && log == nil {
				log = a.createLog(name)
			}
			if log != nil {
				_ = json.NewEncoder(log).Encode(e)
			}
		}), func() {
			progress.Close()
			if summary := recorder.Summary(); summary != "" {
				a.note("%s", summary)
			}
			if log != nil {
				_ = log.Close()
			}
		}
}

// createLog returns nil where no log can be kept, which is no reason to stop a run.
func (a *app) createLog(name string) io.WriteCloser {
	path, err := logPath(name)
	if err != nil {
		return nil
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil
	}
	a.log = path
	return file
}

// traced makes a command write the trace of its run, even a failed one. A file that cannot be made stops it before it starts.
func (a *app) traced(path *string, run runFunc) runFunc {
	return func(command *cobra.Command, args []string) error {
		if *path == "" {
			return run(command, args)
		}
		file, err := os.Create(*path)
		if err != nil {
			return usagef("--trace: %v", err)
		}
		err = run(command, args)
		if unwritten := errors.Join(cmp.Or(a.recorder, new(trace.Recorder)).Write(file), file.Close()); err == nil && unwritten != nil {
			return fmt.Errorf("the run is done, but its trace was not written: %w", unwritten)
		}
		return err
	}
}

func logPath(name string) (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "kubestead", name+".jsonl"), err
}
