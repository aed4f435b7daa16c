package openstack

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
	"kubestead/sandbox/cloudsim"
)

// controller makes what the cloud controller and Cinder CSI would, with their marks, for the cluster of this unique name.
type controller struct {
	*world
	cluster string
	subnet  rest.Subnet
}

func (c controller) tag(service string) string {
	return "kube_service_" + c.cluster + "_default_" + service
}

func (c controller) settled(id string) {
	c.check(awaitStatus(c.world, c.api.Balancers, id, func(b rest.Balancer) bool { return b.Status == statusActive }))
}

func (c controller) balancer(name string, tags ...string) rest.Balancer {
	b := must(c.api.Balancers.Create(c.Context(), rest.Balancer{Name: name, SubnetID: c.subnet.ID, Tags: tags}))
	c.settled(b.ID)
	return must(c.api.Balancers.Get(c.Context(), b.ID))
}

// listen shares a balancer, as a Service that names one does.
func (c controller) listen(b rest.Balancer, port int, tags ...string) {
	l := must(c.api.Listeners.Create(c.Context(), rest.Listener{BalancerID: b.ID, Protocol: "TCP", Port: port, Tags: tags}))
	c.settled(b.ID)
	must(c.api.Pools.Create(c.Context(), rest.Pool{ListenerID: l.ID, Protocol: "TCP", Algorithm: "ROUND_ROBIN"}))
	c.settled(b.ID)
}

func (c controller) address(service, portID string) rest.FloatingIP {
	head := rest.Header{Description: "Floating IP for Kubernetes external service default/" + service + " from cluster " + c.cluster}
	return must(c.api.FloatingIPs.Create(c.Context(), rest.FloatingIP{Header: head, NetworkID: c.offer.ExternalNetworks[0].ID, PortID: portID}))
}

func (c controller) service(name string, nodes ...rest.Port) {
	c.address(name, c.balancer(c.tag(name), c.tag(name)).PortID)
	group := must(c.api.Groups.Create(c.Context(), rest.SecurityGroup{
		Name: "lb-sg-1-default-" + name, Description: "Security Group for default/" + name + " Service LoadBalancer in cluster " + c.cluster}))
	for _, port := range nodes {
		must(c.api.Ports.Update(c.Context(), port.ID, rest.Fields{"security_groups": append(port.Groups, group.ID)}))
	}
}

func (c controller) claim(name, snapshotID, serverID string) rest.Volume {
	v := must(c.api.Volumes.Create(c.Context(), rest.Volume{
		Name: "pvc-" + c.cluster + "-" + name, Size: 1, SnapshotID: snapshotID,
		Metadata: map[string]string{keyClaimCluster: c.cluster, keyClaimNamespace: "default", keyClaimName: name},
	}))
	c.check(awaitStatus(c.world, c.api.Volumes, v.ID, func(v rest.Volume) bool { return v.Status == "available" }))
	if serverID != "" {
		c.call(c.Cloud, login.Compute, http.MethodPost, "servers/"+serverID+"/os-volume_attachments", rest.Fields{"volumeAttachment": rest.Fields{"volumeId": v.ID}}, nil)
		c.check(awaitStatus(c.world, c.api.Volumes, v.ID, func(v rest.Volume) bool { return v.Status == "in-use" }))
	}
	return v
}

func (c controller) snapshot(of rest.Volume, cluster string) rest.Snapshot {
	s := must(c.api.Snapshots.Create(c.Context(), rest.Snapshot{
		Name: "snapshot-" + of.Name, VolumeID: of.ID, Metadata: map[string]string{keyClaimCluster: cluster},
	}))
	c.check(awaitStatus(c.world, c.api.Snapshots, s.ID, func(s rest.Snapshot) bool { return s.Status == "available" }))
	return s
}

func (w *world) controllerOf(inv *Inventory) controller {
	record, _ := inv.Record()
	return controller{w, record.UniqueName(inv.Name), w.one(inv.subnets, "network/ipv4")}
}

// tearDown plans, lets something happen meanwhile, and runs.
func (w *world) tearDown(opts TeardownOptions, meanwhile func()) (kept []Kept, changes []engine.Change) {
	g := &engine.Graph{}
	kept = w.PlanTeardown(g, w.inventory(), opts)
	meanwhile()
	w.check(w.run(w.Context(), w.demo, g))
	return kept, g.Changes()
}

// issue gives the cluster the login that a plan would, and returns nil if that in use stays.
func (w *world) issue(as *Cloud, file *api.Cluster, record facts.Record, inUse string) *facts.CloudLogin {
	w.Helper()
	g := &engine.Graph{}
	value, err := as.PlanCredential(g, file, record, must(as.Observe(w.Context(), file)), inUse)
	w.check(err)
	if w.check(g.Run(w.Context(), 4)); value == nil {
		return nil
	}
	return new(value.Get())
}

func (w *world) credentials() []string {
	return idsOf(filter(must(w.api.Credentials.List(w.Context())), func(c rest.Credential) bool { return strings.Contains(c.Name, w.demo) }))
}

func TestDestroyRemovesWhatTheControllersMade(t *testing.T) {
	w := anyCloud(t, cloudsim.Options{})
	w.needProvider(providerAmphora)
	w.Cleanup(func() { w.check(w.destroy(w.demo)) })
	before, file := w.contents(), w.file()
	file.Spec.Pools = nil
	server := w.apply(file).Nodes[0].Machine.Get().ID
	inv := w.inventory()
	record, _ := inv.Record()
	w.issue(w.Cloud, file, record, "")
	c := w.controllerOf(inv)
	c.service("web", w.one(inv.ports, "node/cp/1"))
	c.claim("data", "", server)
	c.claim("copy", c.snapshot(c.claim("origin", "", ""), c.cluster).ID, "")

	kept, changes := w.tearDown(TeardownOptions{DeleteVolumes: true}, func() { c.address("late", "") })
	w.contains(changes, "delete load-balancer "+c.tag("web"), "delete security-group lb-sg-", "-data delete 1 GiB of the claim default/data", "delete credential")
	w.equal("kept, and credentials", []any{kept, w.credentials()}, "[[] []]")
	w.unchanged(before)
}

func TestDestroySparesWhatIsNotOnlyTheClusters(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	theirs := w.addNetwork("theirs", "172.30.0.0/24")
	w.addRouter(theirs)
	ours, namesake := controller{w, "demo-1", theirs}, controller{w, "demo-12", theirs}
	namesake.service("web")
	namesake.claim("data", "", "")
	controller{w, "my-demo-1", theirs}.service("web")
	usersAddress := w.addFloatingIP()
	usersBalancer, lent := ours.balancer("the user's", "mine", ours.tag("shared")), ours.balancer(ours.tag("lent"), ours.tag("lent"), namesake.tag("guest"))
	ours.listen(usersBalancer, 80)
	ours.listen(usersBalancer, 81, ours.tag("shared"))
	ours.address("shared", usersBalancer.PortID)
	wanted := ours.address("wanted", "")
	ours.claim("data", "", "")
	before, file := w.contents(), w.file()
	w.apply(file)
	must(w.api.FloatingIPs.Update(w.Context(), usersAddress.ID, rest.Fields{"port_id": ours.balancer(ours.tag("web")).PortID}))

	kept, _ := w.tearDown(TeardownOptions{KeepAddresses: []netip.Addr{wanted.Address}}, func() {})
	w.unchanged(before)
	w.equal("kept", each(kept, func(k Kept) string { return k.Kind }), "[load-balancer floating-ip floating-ip volume]")
	w.contains(kept, "another cluster's Service uses it too", "which stays", "default/wanted asks for that", "it holds 1 GiB of the claim default/data")
	tags := each([]rest.Balancer{usersBalancer, lent}, func(b rest.Balancer) []string { return must(w.api.Balancers.Get(w.Context(), b.ID)).Tags })
	w.equal("tags", tags, [][]string{{"mine"}, {namesake.tag("guest")}})
	ports := each(must(w.api.Listeners.List(w.Context())), func(l rest.Listener) int { return l.Port })
	w.equal("listeners and pools", []any{ports, len(must(w.api.Pools.List(w.Context())))}, "[[80] 1]")
}

func TestVolumeWithSomebodyElsesSnapshotStays(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	w.apply(w.file())
	c := w.controllerOf(w.inventory())
	c.snapshot(c.claim("data", "", ""), "")
	kept, _ := w.tearDown(TeardownOptions{DeleteVolumes: true}, func() {})
	w.contains(kept, "which is not the cluster's")
	w.equal("volumes", len(w.inventory().project.volumes), 1)
}

func TestCredentialIsMadeRotatedAndRevoked(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	file := w.file()
	w.apply(file)
	record, _ := w.inventory().Record()
	w.issue(w.Cloud, file, record, "")
	old := w.issue(w.Cloud, file, record, "")
	w.equal("one whose secret never arrived is revoked", w.credentials(), []string{old.CredentialID})
	w.equal("one in use stays", w.issue(w.Cloud, file, record, old.CredentialID), nil)

	g, o := &engine.Graph{}, must(w.Observe(w.Context(), file))
	fresh := must(w.PlanRotation(g, file, record, o, old.CredentialID))
	w.PlanRevoke(g, record, o, old.CredentialID, fresh)
	w.check(g.Run(w.Context(), 4))
	w.equal("after a rotation", w.credentials(), []string{fresh.Get().CredentialID})

	w.Session.UserID, w.api.Credentials = "a-colleague", w.logIn("sandbox-other").api.Credentials
	kept, _ := w.tearDown(TeardownOptions{}, func() {})
	w.contains(kept, fresh.Get().CredentialID, "it belongs to "+w.Session.UserName)
}

// The hosts are the servers of a cluster that has the same name, and is to be left alone.
func TestHostsThatAreServers(t *testing.T) {
	w := simulated(t, cloudsim.Options{})
	machine := w.apply(w.file()).Nodes[1].Machine.Get()
	inv := w.inventory()
	before, port := w.contents(), w.one(inv.ports, "node/workers/1")
	file := &api.Cluster{Metadata: api.Metadata{Name: w.demo}, Spec: api.Spec{
		CloudProvider: api.ProviderOpenStack, ControlPlane: api.Machines{Hosts: []api.Host{{Address: machine.Addresses[0].String()}}},
	}}
	record, subnet := facts.Record{UID: "h"}, w.one(inv.subnets, "network/ipv4")
	settings := must(must(w.Observe(w.Context(), file)).ProviderSettings(file, machine.Addresses))
	w.equal("settings", []string{settings.SubnetID, settings.FloatingNetworkID}, []string{subnet.ID, w.offer.ExternalNetworks[0].ID})
	old := w.issue(w.Cloud, file, record, "")
	g, o := &engine.Graph{}, must(w.Observe(w.Context(), file))
	fresh := must(w.PlanRotation(g, file, record, o, old.CredentialID))
	w.PlanRevoke(g, record, o, old.CredentialID, fresh)
	w.check(g.Run(w.Context(), 4))
	w.equal("credentials, and the namesake's ledger", []any{w.credentials(), w.one(w.inventory().groups, theControlPlane).Tags},
		fmt.Sprint([]any{[]string{fresh.Get().CredentialID}, []string{}}))
	c := controller{w, record.UniqueName(w.demo), subnet}
	c.claim("data", "", machine.ID)

	g = &engine.Graph{}
	reset := g.Do(engine.Step{Name: "reset the hosts"}, func(context.Context) error {
		c.service("late", port)
		return nil
	})
	w.equal("kept", must(w.PlanRelease(w.Context(), g, w.demo, record, TeardownOptions{DeleteVolumes: true}, reset)), "[]")
	w.check(g.Run(w.Context(), 4))
	w.unchanged(before)
	w.equal("credentials and groups", []any{w.credentials(), slices.Equal(w.one(w.inventory().ports, "node/workers/1").Groups, port.Groups)}, "[[] true]")
}
