package openstack

import (
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/openstack/login"
	"kubestead/sandbox/cloudsim"
)

// roomy is a cloud with realistic latency, and a file for so many servers that its quotas admit.
func roomy(t *testing.T, servers, pageSize int) (*world, *api.Cluster) {
	w := inBubble(t, cloudsim.Options{Latency: cloudsim.TypicalLatency(), PageSize: pageSize})
	for service, keys := range map[login.Service][]string{
		login.Compute: {"instances", "cores", "ram", "server_groups"}, login.Network: {"port"}, login.Volume: {"volumes", "gigabytes"},
	} {
		for _, key := range keys {
			w.setQuota(service, key, -1)
		}
	}
	file := w.file()
	file.Spec.ControlPlane.Count, file.Spec.Pools[0].Count, file.Spec.Network.Pods = 3, servers-3, prefixes("10.128.0.0/11")
	return w, file
}

func (w *world) callsOf(work func()) int {
	before := len(w.sim.Calls())
	work()
	return len(w.sim.Calls()) - before
}

// The shape is the costliest: each worker has a root volume, and may hold the ingress's VIP.
func TestCallsGrowLinearly(t *testing.T) {
	t.Parallel()
	const pageSize = 100
	type cost struct{ servers, create, plan, destroy int }
	var costs []cost
	for _, servers := range []int{5, 50, 250} {
		synctest.Test(t, func(t *testing.T) {
			w, file := roomy(t, servers, pageSize)
			file.Spec.Ingress, file.Spec.Pools[0].RootVolume = &api.Ingress{Controller: api.IngressNone}, &api.RootVolume{Size: 30}
			costs = append(costs, cost{
				servers: servers,
				create:  w.callsOf(func() { must(w.tryApply(file)) }),
				plan:    w.callsOf(func() { w.equal("the plan", w.changes(file), "[]") }),
				destroy: w.callsOf(func() { w.check(w.destroy(w.demo)) }),
			})
		})
	}
	t.Logf("%+v", costs)
	for _, c := range costs[1:] {
		more := c.servers - costs[0].servers
		if c.create > costs[0].create+4*more || c.destroy > costs[0].destroy+4*more {
			t.Errorf("more than 4 calls for each further server: %+v, against %+v", c, costs[0])
		}
		if pages := 3 * (c.servers / pageSize); c.plan != costs[0].plan+pages { // of servers, ports and volumes
			t.Errorf("a plan for %d servers makes %d calls, want %d and %d pages", c.servers, c.plan, costs[0].plan, pages)
		}
	}
}

// What a plan allocates stands in for its time, and does not depend on the machine's load.
func TestPlanningGrowsLinearly(t *testing.T) {
	allocated := func(servers int) (bytes []uint64) {
		synctest.Test(t, func(t *testing.T) {
			w, file := roomy(t, servers, 0)
			var before, after runtime.MemStats
			measure := func(plan func()) {
				w.tamper = func(*Observed) { runtime.ReadMemStats(&before) }
				plan()
				runtime.ReadMemStats(&after)
				bytes = append(bytes, after.TotalAlloc-before.TotalAlloc)
			}
			apply := func() { w.changes(file) }
			measure(apply)
			w.joined = nodeNames(must(w.tryApply(file)))
			measure(apply)
			file.Spec.Pools[0].Flavor = "m1.large"
			measure(apply)
			file.Spec.Pools = nil
			measure(apply)
			inv := w.inventory()
			measure(func() {
				runtime.ReadMemStats(&before)
				w.PlanTeardown(&engine.Graph{}, inv, TeardownOptions{})
			})
		})
		return bytes
	}
	few, many := allocated(50), allocated(400)
	for i, what := range []string{"create", "keep", "replace", "remove", "destroy"} {
		if many[i] > 12*few[i] {
			t.Errorf("the plan to %s 8 times the servers allocates %d times as much", what, many[i]/few[i])
		}
	}
}

// limitRate lets each service take so many calls in each window, and fails the test if it is called while it has asked for a pause.
// Security groups are exempt, since the lock has a queue of its own.
func (w *world) limitRate(calls int, window time.Duration) (refused *int) {
	type bucket struct {
		left           int
		refill, paused time.Time
	}
	buckets, refused := map[string]bucket{}, new(int)
	w.sim.Inject(func(c cloudsim.Call) cloudsim.Fault {
		b, now := buckets[c.Service], time.Now()
		defer func() { buckets[c.Service] = b }()
		if !now.Before(b.refill) {
			b = bucket{left: calls, refill: now.Add(window)}
		}
		// Calls of the same instant were on their way already.
		if !b.paused.IsZero() && now.After(b.paused) && !strings.Contains(c.Path, "security-groups") {
			w.Errorf("%s came %s too early", kindOf(c), b.refill.Sub(now))
		}
		if b.left--; b.left >= 0 || strings.Contains(c.Path, "security-groups") {
			return cloudsim.Fault{}
		}
		*refused++
		b.paused = now
		return cloudsim.Fault{Status: http.StatusTooManyRequests, RetryAfter: b.refill.Sub(now)}
	})
	return refused
}

func TestRateLimitIsHonoured(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w, file := roomy(t, 60, 0)
		before := w.contents()
		refused := w.limitRate(10, 20*time.Second)
		w.equal("nodes", len(w.apply(file).Nodes), 60)
		w.check(w.destroy(w.demo))
		w.unchanged(before)
		w.equal("some calls were refused", *refused > 0, true)
	})
}

func TestEndlessPauseIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := inBubble(t, cloudsim.Options{})
		w.sim.Inject(cloudsim.Matching(http.MethodPost, "/servers$", 0, cloudsim.Fault{Status: http.StatusTooManyRequests, RetryAfter: 24 * time.Hour}))
		_, err := w.tryApply(w.file())
		w.contains(err, "Nova answered 429", "a pause of 24h")
	})
}
