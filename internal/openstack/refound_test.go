package openstack

import (
	"testing"

	"kubestead/api"
	"kubestead/internal/openstack/login"
	"kubestead/sandbox/cloudsim"
)

// etcd would refuse a new machine under the name of a member that has started, so no founder's serial is used again.
func TestAFoundingGoesOnOnlyWithMostOfItsFounders(t *testing.T) {
	flavor := func(s *api.Spec) { s.ControlPlane.Flavor = "m1.large" }
	for name, c := range map[string]struct {
		made     int
		change   func(*api.Spec)
		replace  []string
		served   bool
		servers  string
		refounds bool
	}{
		"one is gone":            {made: 2, change: asItIs, servers: "+cp-4"},
		"two are gone":           {made: 1, change: asItIs, servers: "xcp-1, +cp-4, +cp-5, +cp-6", refounds: true},
		"another flavor":         {made: 3, change: flavor, servers: "xcp-1, xcp-2, xcp-3, +cp-4, +cp-5, +cp-6", refounds: true},
		"two are to be replaced": {made: 3, change: asItIs, replace: []string{"demo-cp-1", "demo-cp-3"}, servers: "xcp-1, xcp-2, xcp-3, +cp-4, +cp-5, +cp-6", refounds: true},
		"etcd has served":        {made: 1, change: asItIs, served: true, servers: "+cp-4, +cp-5"},
	} {
		t.Run(name, func(t *testing.T) {
			w := simulated(t, cloudsim.Options{})
			file := w.file()
			file.Spec.ControlPlane.Count, file.Spec.Pools = 3, nil
			// Only the record tells that a server which is gone was a founder.
			w.joined = nodeNames(w.apply(file))[:c.made]
			for serial := c.made + 1; serial <= 3; serial++ {
				w.check(w.newSweeper(nil, w.inventory()).removeServer(w.Context(), w.one(w.inventory().servers, nodeID{api.ControlPlanePool, serial}.resource())))
			}
			record, _ := w.inventory().Record()
			record.CA, record.Founders, record.Served = "0123456789abcdef0123456789abcdef", []int{1, 2, 3}, c.served
			w.check(w.SaveRecord(w.Context(), w.demo, record))
			c.change(&file.Spec)
			w.options.Replace = c.replace
			// There is no room for a new server beside the one that it succeeds.
			w.setQuota(login.Compute, "instances", 3)

			g, infra, err := w.plan(file)
			w.check(err)
			w.equal("the servers", joined(w.comings(g.Changes())), c.servers)
			w.equal("it begins again", infra.Refounds, c.refounds)
			w.apply(file)
			_, infra, err = w.plan(file)
			w.check(err)
			w.equal("a rerun does too", infra.Refounds, c.refounds)
		})
	}
}
