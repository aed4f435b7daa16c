package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"kubestead/internal/engine"
)

const (
	// mostInFlight keeps thousands of calls from running out their time in the queue for a connection.
	mostInFlight = 32
	// A 429 without Retry-After holds calls back for leastHold. One call is held for longestHold in all.
	leastHold   = time.Second
	longestHold = 10 * time.Minute
)

// gate admits the calls to one service: so many at a time, and none while it has asked for a pause.
type gate struct {
	slots chan struct{}

	mu    sync.Mutex
	opens time.Time
}

func newGate() *gate { return &gate{slots: make(chan struct{}, mostInFlight)} }

// pass makes a call, and repeats it after the two answers that mean that nothing was done. A 429 is waited out.
// A 404 may be one broken backend's, so it is believed only the second time.
func (g *gate) pass(ctx context.Context, call func() (http.Header, error)) (http.Header, error) {
	select {
	case g.slots <- struct{}{}:
		defer func() { <-g.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	giveUp := time.Now().Add(longestHold)
	for doubted := false; ; {
		if err := g.awaitOpen(ctx); err != nil {
			return nil, err
		}
		header, err := call()
		switch refusal, _ := errors.AsType[*Error](err); {
		case Is(err, http.StatusNotFound) && !doubted:
			doubted = true
		case Is(err, http.StatusTooManyRequests):
			pause := max(refusal.retryAfter, leastHold)
			if time.Until(giveUp) < pause {
				return nil, fmt.Errorf("%w; it asks for a pause of %s, and a call waits %s at most", refusal, pause, longestHold)
			}
			engine.Report(ctx, "%s limits the rate of calls", refusal.Service)
			g.closeFor(pause)
		default:
			return header, err
		}
	}
}

func (g *gate) closeFor(pause time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if opens := time.Now().Add(pause); opens.After(g.opens) {
		g.opens = opens
	}
}

func (g *gate) awaitOpen(ctx context.Context) error {
	for {
		g.mu.Lock()
		left := time.Until(g.opens)
		g.mu.Unlock()
		if left <= 0 {
			return nil
		}
		if err := engine.Sleep(ctx, left); err != nil {
			return err
		}
	}
}
