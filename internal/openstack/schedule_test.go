package openstack

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"kubestead/sandbox/cloudsim"
)

// fault is one way for a call to go wrong.
type fault struct {
	name string
	cloudsim.Fault
	expiresTokens, kills bool
	// needsRerun marks those that a run may not get over by itself.
	needsRerun bool
}

var faults = []fault{
	{name: "fail-before", Status: http.StatusServiceUnavailable},
	{name: "fail-after", Status: http.StatusInternalServerError, AfterEffect: true},
	{name: "lose-answer", Drop: true, AfterEffect: true},
	{name: "throttle", Status: http.StatusTooManyRequests, RetryAfter: 2 * time.Second},
	{name: "expire-token", expiresTokens: true},
	{name: "false-404", Status: http.StatusNotFound},
	// A renewal that hangs costs the lock.
	{name: "hang", Hang: true, needsRerun: true},
	// The retry finds nothing and makes it again, so there are twins.
	{name: "act-late", Status: http.StatusGatewayTimeout, LateEffect: 3 * time.Second, needsRerun: true},
	{name: "kill-before", Drop: true, kills: true, needsRerun: true},
	{name: "kill-after", kills: true, needsRerun: true},
}

// turn is the nth call of its kind in a stage, from 1. Unlike a call's place among all, that hardly varies between runs.
type turn struct {
	kind string
	nth  int
}

func kindOf(c cloudsim.Call) string {
	path, _, isTag := strings.Cut(c.Path, "/tags/")
	parts := strings.Split(path, "/")
	for i, part := range parts {
		if len(part) >= 32 {
			parts[i] = "ID"
		}
	}
	if isTag {
		parts = append(parts, "tags/TAG")
	}
	return c.Method + " " + c.Service + strings.Join(parts, "/")
}

// schedule is what goes wrong in one stage, reruns included.
type schedule struct {
	// seed gives each call a delay of its own, and so decides how steps interleave.
	seed   uint64
	faults map[turn]fault
}

func (s schedule) String() string {
	if len(s.faults) > 12 {
		return "the first call of each kind struck"
	}
	var parts []string
	for at, f := range s.faults {
		parts = append(parts, fmt.Sprintf("%s at %s #%d", f.name, at.kind, at.nth))
	}
	slices.Sort(parts)
	return joined(parts)
}

func (s schedule) delay(at turn) time.Duration {
	return time.Duration(rand.NewPCG(s.seed, seedOf(at)).Uint64() % uint64(400*time.Millisecond))
}

func seedOf(parts ...any) uint64 {
	hash := fnv.New64()
	fmt.Fprint(hash, parts...)
	return hash.Sum64()
}

// scattered puts this fault and a few of any kind on random calls, and the more often on those that change something.
func scattered(seed uint64, first fault, turns []turn) schedule {
	s, random := schedule{seed, map[turn]fault{}}, rand.New(rand.NewPCG(seed, 0))
	writes := filter(turns, func(at turn) bool { return !strings.HasPrefix(at.kind, http.MethodGet) })
	for f, n := first, 2+random.IntN(4); n > 0; f, n = faults[random.IntN(len(faults))], n-1 {
		among := [][]turn{turns, writes}[random.IntN(2)]
		at := among[random.IntN(len(among))]
		s.faults[at] = f
		if random.IntN(4) == 0 { // and on the retry
			s.faults[turn{at.kind, at.nth + 1}] = f
		}
	}
	return s
}

// saboteur carries a schedule out.
type saboteur struct {
	schedule
	sim     *cloudsim.Cloud
	victim  *process
	counts  map[string]int
	turns   []turn
	struck  int
	fragile bool
	// decoys are the IDs that no call may change, and touched the calls that tried.
	decoys  map[string]bool
	touched []cloudsim.Call
}

func (s *saboteur) decide(c cloudsim.Call) cloudsim.Fault {
	if c.Method != http.MethodGet && slices.ContainsFunc(strings.Split(c.Path, "/"), func(id string) bool { return s.decoys[id] }) {
		s.touched = append(s.touched, c)
	}
	kind := kindOf(c)
	s.counts[kind]++
	at := turn{kind, s.counts[kind]}
	s.turns = append(s.turns, at)
	f, strikes := s.faults[at]
	if strikes {
		s.struck, s.fragile = s.struck+1, s.fragile || f.needsRerun
	}
	if f.expiresTokens {
		s.sim.ExpireTokens()
	}
	if f.kills {
		s.victim.kill()
	}
	f.Delay = s.delay(at)
	return f.Fault
}
