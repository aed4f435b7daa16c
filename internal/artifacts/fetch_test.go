package artifacts

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"kubestead/internal/engine"
)

func TestFetchLeavesRetriesToItsStep(t *testing.T) {
	for status, passing := range map[int]bool{http.StatusServiceUnavailable: true, http.StatusTooManyRequests: true, http.StatusNotFound: false} {
		var asked atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			asked.Add(1)
			w.WriteHeader(status)
		}))
		_, err := Fetch(t.Context(), server.URL)
		server.Close()
		if err == nil || engine.IsPassing(err) != passing || asked.Load() != 1 {
			t.Errorf("status %d: asked %d times, and got %v; want once, and an error with passing = %t", status, asked.Load(), err, passing)
		}
	}
}
