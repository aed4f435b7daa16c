package cloudsim

import (
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"
)

// Call is one request.
type Call struct {
	Method  string
	Service string
	// Path is below the service's prefix, such as /v2.0/ports or /v2.1/servers/detail.
	Path  string
	Query string
	// Status is 0 in a Hook, and for a call that was never answered.
	Status int
}

// Fault is what goes wrong with a call. The zero value lets the call through.
type Fault struct {
	// Status is answered in place of the real answer: 500, 503, 429, a false 404.
	Status int
	// Message goes with Status, in place of its usual text.
	Message string
	// RetryAfter is sent with Status, rounded up to seconds.
	RetryAfter time.Duration
	// Hang gives no answer until the client gives up.
	Hang bool
	// Drop closes the connection without an answer.
	Drop bool
	// AfterEffect carries the call out first, so that only its answer is lost.
	AfterEffect bool
	// LateEffect carries the call out this long after its client was told of a failure, as behind a proxy that gave up.
	LateEffect time.Duration
	// Delay is added to the latency of a call that is carried out.
	Delay time.Duration
}

// Hook decides the fault of a call as it arrives. Hooks run one at a time and may call the cloud's
// methods, other than Inject and the functions that it returns.
type Hook func(Call) Fault

// Matching returns a hook that gives the fault to calls with this method ("" for any) whose path matches
// the regular expression, for the first so many times (0 for always).
func Matching(method, pathPattern string, times int, fault Fault) Hook {
	pattern := regexp.MustCompile(pathPattern)
	seen := 0
	return func(call Call) Fault {
		if method != "" && call.Method != method || !pattern.MatchString(call.Path) {
			return Fault{}
		}
		if seen++; times > 0 && seen > times {
			return Fault{}
		}
		return fault
	}
}

// Inject puts each call to the hook, until remove is called. The first hook that returns a fault decides.
func (c *Cloud) Inject(hook Hook) (remove func()) {
	f := &c.faults
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hooks = append(f.hooks, &hook)
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.hooks = slices.DeleteFunc(f.hooks, func(h *Hook) bool { return h == &hook })
	}
}

// ExpireTokens makes every token issued so far answer 401, but for the operator's.
func (c *Cloud) ExpireTokens() {
	c.locked(func() {
		maps.DeleteFunc(c.keystone.tokens, func(_ string, t *token) bool { return !t.user.admin })
	})
}

// Calls returns the calls so far, in the order that they ended. The latest 50,000 are always kept.
func (c *Cloud) Calls() []Call {
	c.calls.mu.Lock()
	defer c.calls.mu.Unlock()
	return slices.Clone(c.calls.calls)
}

type faults struct {
	mu    sync.Mutex
	hooks []*Hook
}

func (f *faults) decide(call Call) Fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, hook := range f.hooks {
		if fault := (*hook)(call); fault != (Fault{}) {
			return fault
		}
	}
	return Fault{}
}

func (f Fault) strikes() bool { return f.Status != 0 || f.Hang || f.Drop }

const keptCalls = 50_000

type callLog struct {
	mu    sync.Mutex
	calls []Call
}

func (l *callLog) add(call Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.calls) == 2*keptCalls {
		l.calls = slices.Delete(l.calls, 0, keptCalls)
	}
	l.calls = append(l.calls, call)
}
