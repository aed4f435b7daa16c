package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"sync"

	"kubestead/internal/engine"
	"kubestead/internal/ui"
)

// watch shows the events under the context that it returns, and logs them as
// JSON lines, in place of the last run's of that name.
func (a *app) watch(ctx context.Context, name string) (_ context.Context, stop func()) {
	progress := ui.NewProgress(a.stderr)
	var mu sync.Mutex
	var log io.WriteCloser
	return engine.WithListener(ctx, func(e engine.Event) {
			progress.Listen(e)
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
			if log != nil {
				_ = log.Close()
			}
		}
}

// createLog returns nil where no log can be kept, which is no reason to stop a run.
func (a *app) createLog(name string) io.WriteCloser {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil
	}
	path := filepath.Join(cache, "kubestead", name+".jsonl")
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil
	}
	a.log = path
	return file
}
