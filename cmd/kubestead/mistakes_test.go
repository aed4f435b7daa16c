package main

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
	"kubestead/sandbox/cloudsim"
)

// made is a desk whose cluster exists, and what the cloud then has.
func made(t *testing.T) (*desk, map[string]object) {
	d := newDesk(t, cloudsim.Latency{})
	d.run(apply, 0)
	return d, d.objects()
}

func TestNothingChangesWithoutATerminalOrYes(t *testing.T) {
	d := newDesk(t, cloudsim.Latency{})
	refused := func(line, shown string) {
		before := len(d.sim.Calls())
		d.run(line, 3, shown, "use --yes", "Nothing was changed.")
		for _, call := range d.sim.Calls()[before:] {
			if call.Method != http.MethodGet && call.Path != "/v3/auth/tokens" {
				t.Errorf("%s called %+v", line, call)
			}
		}
	}
	refused("apply --until infrastructure", "demo-cp-1")
	refused("apply", "demo-cp-1")
	d.run(apply, 0)
	refused("destroy", "demo-workers-2")
	refused("destroy --cluster demo --cloud sandbox", "demo-workers-2")
	d.edit("count: 2", "count: 1")
	refused("apply --until infrastructure --allow-delete", "demo-workers-2")
}

func TestFileForAnotherProjectOrRegion(t *testing.T) {
	d, _ := made(t)
	d.edit("cloud: sandbox", "cloud: sandbox-other")
	d.run(apply, 0)
	before := d.objects()
	for mistake, says := range map[string]string{
		"cloud: sandbox-other, projectID: " + d.sim.ProjectID("sandbox"): "openstack.projectID: the file is for the project",
		"cloud: sandbox-admin, projectID: " + d.sim.ProjectID("sandbox"): "openstack.projectID: the file is for the project",
		"cloud: sandbox, region: RegionTwo":                              `no region "RegionTwo", only RegionOne`,
	} {
		d.edit("cloud: sandbox", mistake)
		for _, line := range []string{apply, "destroy --yes"} {
			d.run(line, 3, says)
		}
	}
	d.unchanged(before)
}

// An administrator sees every project's objects, marks and all.
func TestNamesakeInAnotherProject(t *testing.T) {
	for _, cloud := range []string{"sandbox-other", "sandbox-admin"} {
		t.Run(cloud, func(t *testing.T) {
			d := newDesk(t, cloudsim.Latency{})
			d.edit("vip", "octavia")
			d.run(apply, 0)
			before := d.objects()
			d.edit("vip", "octavia", "cloud: sandbox", "cloud: "+cloud)
			d.equal("clusters", strings.TrimSpace(d.run("list --kind Cluster -o json --cloud "+cloud, 0)), "[]")
			d.run("destroy --yes", 0, "There is nothing of demo")
			d.equal("what the plan does not create", d.planned(plan, engine.Replace, engine.Delete), "[]")
			d.run(apply, 0)
			d.equal("servers", d.named("server"), "demo-cp-1 demo-cp-1 demo-workers-1 demo-workers-1 demo-workers-2 demo-workers-2")
			d.untouched(before)
			d.run("destroy --yes --delete-volumes", 0)
			d.unchanged(before)
		})
	}
}

// planned lists the changes of a plan that have one of these actions.
func (d *desk) planned(line string, actions ...engine.Action) (names []string) {
	var shown struct{ Changes []engine.Change }
	d.check(json.Unmarshal([]byte(d.run(line+" -o json", 0)), &shown))
	for _, change := range shown.Changes {
		if slices.Contains(actions, change.Action) {
			names = append(names, change.Kind+" "+change.Name)
		}
	}
	slices.Sort(names)
	return names
}

// join marks the servers as having been nodes.
func (d *desk) join() {
	for id, o := range d.objects() {
		if o.kind == "server" {
			body := rest.Fields{"metadata": rest.Fields{"kubestead.joined": "true"}}
			d.check(rest.Open(d.admin, login.Compute, rest.Dialect{}).Call(d.Context(), http.MethodPost, "servers/"+id+"/metadata", body, nil))
		}
	}
}

func TestRenamedPoolThatNeverJoined(t *testing.T) {
	d, before := made(t)
	d.edit("name: workers", "name: wrokers")
	d.equal("the plan's deletions", d.planned(plan, engine.Update, engine.Replace, engine.Delete),
		"[port demo-workers-1 port demo-workers-2 server demo-workers-1 server demo-workers-2 server-group demo-workers/soft-anti-affinity/1]")
	d.run(apply, 0)
	d.equal("touched", d.touched(before),
		"[port demo-workers-1 port demo-workers-2 server demo-workers-1 server demo-workers-2 server-group kubestead/v1 cluster=demo resource=pool/workers/soft-anti-affinity/1]")
	d.equal("servers", d.named("server"), "demo-cp-1 demo-wrokers-1 demo-wrokers-2")
}

func TestRenamedPoolThatHasJoined(t *testing.T) {
	d, _ := made(t)
	d.join()
	before := d.objects()
	d.edit("name: workers", "name: wrokers")
	d.run("apply --yes", 3, "removes demo-workers-2, which has joined", "--allow-delete")
	d.unchanged(before)
	d.run(apply+" --allow-delete", 0, "takes a whole apply: demo-workers-2, demo-workers-1")
	d.untouched(before)
}

// In one project a name is one cluster, so a colleague's file for another is a change to the first.
func TestNamesakeInTheSameProject(t *testing.T) {
	d, _ := made(t)
	d.join()
	before := d.objects()
	d.edit("cloud: sandbox", "cloud: sandbox-colleague", "  pools:", "  network: {machines: [10.7.0.0/24]}\n  pools:")
	d.run(apply, 3, "network.machines: cannot change from [10.0.0.0/16] to [10.7.0.0/24]")
	d.edit("cloud: sandbox", "cloud: sandbox-colleague", "count: 2, flavor: m1.large", "count: 2, flavor: m1.xlarge")
	d.run("apply --yes", 3, "removes demo-workers-1, which has joined")
	d.unchanged(before)
}

func TestLikeNamesAreOtherClusters(t *testing.T) {
	d, before := made(t)
	for _, name := range []string{"demo-workers", "dem"} {
		d.edit("name: demo", "name: "+name)
		d.run(apply, 0)
		d.run("destroy --yes", 0)
	}
	d.unchanged(before)
}
