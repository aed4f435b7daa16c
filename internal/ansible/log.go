package ansible

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"time"

	"kubestead/internal/engine"
)

// openLog serves sdk_log_path. The log has steps, warnings and failures and, at DEBUG, a line for each call: never a header or a body.
func (t *task) openLog() (closeLog func(), _ error) {
	if t.LogPath == "" {
		return func() {}, nil
	}
	var level slog.Level
	if err := level.UnmarshalText([]byte(cmp.Or(t.LogLevel, t.module.logLevel))); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(t.LogPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("sdk_log_path: %w", err)
	}
	t.log = slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Value.Kind() == slog.KindString {
			return slog.String(a.Key, t.withoutSecrets(a.Value.String()))
		}
		return a
	}})).With("module", t.name, "name", t.Name)
	return func() { _ = file.Close() }, nil
}

func (t *task) logEvent(e engine.Event) {
	if e.Type == engine.Finished || e.Type == engine.Retrying || e.Type == engine.Cancelled {
		t.progressed.Store(true)
	}
	if e.Type == engine.Warning {
		t.warn(e.Message)
	} else if e.Step != "" {
		t.log.Info(string(e.Type), "step", e.Step, "message", e.Message)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (t *task) logCalls(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		started := time.Now()
		answer, err := next.RoundTrip(r)
		outcome := fmt.Sprint(err)
		if err == nil {
			outcome = answer.Status
		}
		t.log.Debug("call", "method", r.Method, "url", r.URL.Redacted(), "outcome", outcome, "took", time.Since(started))
		return answer, err
	})
}
