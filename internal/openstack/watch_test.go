package openstack

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"kubestead/sandbox/cloudsim"
)

func TestWaitsForServersSeldomAskForDetails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := inBubble(t, cloudsim.Options{Latency: cloudsim.Latency{ServerBoot: time.Minute, ServerDelete: time.Minute}})
		w.apply(w.file())
		w.check(w.destroy(w.demo))
		lists := map[string]int{}
		for _, call := range w.sim.Calls() {
			lists[call.Method+" "+call.Path]++
		}
		if ids, details := lists["GET /v2.1/servers"], lists["GET /v2.1/servers/detail"]; details*3 > ids {
			t.Errorf("%d lists with details, against %d without", details, ids)
		}
	})
}

func TestFailedDeletionOfAServerNamesItsFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := inBubble(t, cloudsim.Options{Latency: cloudsim.Latency{ServerDelete: 2 * deleteTimeout}})
		file := w.file()
		file.Spec.Pools = nil // of several servers, any may run out of time first
		w.apply(file)
		w.sim.Inject(func(call cloudsim.Call) cloudsim.Fault {
			if call.Method == http.MethodGet && call.Path == "/v2.1/servers" {
				w.sim.BreakServer("demo-cp-1", "the host is on fire")
			}
			return cloudsim.Fault{}
		})
		w.contains(w.destroy(w.demo), "demo-cp-1", "the server is still there, in ERROR: the host is on fire")
	})
}
