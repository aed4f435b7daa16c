package cloudsim

import (
	"net/http"
	"strconv"
)

type nova struct {
	cloud   *Cloud
	quota   quota
	flavors table[*flavor]
	hosts   []*host
	groups  table[*serverGroup]
	servers table[*server]
	// deleted are the latest deleted servers, which still serve as markers and as changes.
	deleted []*server
	serial  int
	// cores and ram are in use, by project.
	cores, ram map[string]int
	// buildFaults are messages for the servers that are to fail, by name.
	buildFaults map[string]string
}

type flavor struct {
	id, name         string
	vcpus, ram, disk int
}

func (f *flavor) identity() (id, project string) { return f.id, serviceProject }

func newNova(c *Cloud) *nova {
	n := &nova{cloud: c, cores: map[string]int{}, ram: map[string]int{}, buildFaults: map[string]string{}, quota: newQuota(map[string]int{
		"instances": 50, "cores": 200, "ram": 512000, "server_groups": 20, "server_group_members": 50,
		"metadata_items": 128, "key_pairs": 100,
	})}
	n.flavors.add(&flavor{newID(), "m1.tiny", 1, 512, 1})
	n.flavors.add(&flavor{newID(), "m1.small", 1, 2048, 20})
	n.flavors.add(&flavor{newID(), "m1.medium", 2, 4096, 40})
	n.flavors.add(&flavor{newID(), "m1.large", 4, 8192, 80})
	n.flavors.add(&flavor{newID(), "m1.xlarge", 4, 16384, 100})
	for _, zone := range zones {
		for i := range 2 {
			n.hosts = append(n.hosts, &host{name: zone + "-host" + strconv.Itoa(i+1), zone: zone})
		}
	}
	return n
}

func (n *nova) service() *service {
	versions := microversions{
		service: "compute", path: "/v2.1", major: 2, oldest: 1, newest: n.cloud.opts.MaxNovaMicroversion,
		legacyHeader: "X-OpenStack-Nova-API-Version",
	}
	s := &service{name: Compute, codeName: "nova", catalogType: "compute", endpoint: versions.path, envelope: faultEnvelope, admit: versions.negotiate}
	s.handlePublic("GET /{$}", func(r *request) (reply, error) { return ok(object{"versions": []apiVersion{versions.describe(r)}}) })
	s.handlePublic("GET /v2.1", func(r *request) (reply, error) { return ok(object{"version": versions.describe(r)}) })

	s.handle("GET /v2.1/flavors", n.listFlavors(func(_ *request, f *flavor) any { return named{f.id, f.name} }))
	s.handle("GET /v2.1/flavors/detail", n.listFlavors(viewFlavor))
	s.handle("GET /v2.1/flavors/{id}", n.showFlavor("flavor", viewFlavor))
	s.handle("GET /v2.1/flavors/{id}/os-extra_specs", n.showFlavor("extra_specs", func(*request, *flavor) any { return object{} }))
	s.handle("GET /v2.1/os-availability-zone", listZones)

	s.handle("GET /v2.1/limits", n.showLimits)
	s.handle("GET /v2.1/os-quota-sets/{id}", n.quota.show("quota_set"))
	s.handle("GET /v2.1/os-quota-sets/{id}/detail", n.quota.details("quota_set", "in_use", n.usage))
	s.handle("PUT /v2.1/os-quota-sets/{id}", n.quota.update("quota_set", http.StatusOK))
	s.handle("DELETE /v2.1/os-quota-sets/{id}", n.quota.reset(http.StatusAccepted))

	s.handle("POST /v2.1/os-server-groups", n.createGroup)
	s.handle("GET /v2.1/os-server-groups", n.listGroups)
	s.handle("GET /v2.1/os-server-groups/{id}", with(n.findGroup, showGroup))
	s.handle("DELETE /v2.1/os-server-groups/{id}", with(n.findGroup, n.deleteGroup))

	s.handle("POST /v2.1/servers", n.createServer)
	s.handle("GET /v2.1/servers", n.listServers(func(r *request, v *server) any {
		return object{"id": v.id, "name": v.name, "links": serverLinks(r, v)}
	}))
	s.handle("GET /v2.1/servers/detail", n.listServers(n.viewServer))
	onServer := func(method, path string, h serverHandler) {
		s.handle(method+" /v2.1/servers/{id}"+path, with(n.findServer, h))
	}
	onServer("GET", "", func(r *request, v *server) (reply, error) { return ok(object{"server": n.viewServer(r, v)}) })
	onServer("PUT", "", n.updateServer)
	onServer("DELETE", "", n.deleteServer)
	onServer("POST", "/action", n.act)
	onServer("GET", "/os-instance-actions", listActions)
	onServer("GET", "/os-instance-actions/{request}", showAction)
	n.mountMetadata(onServer)
	n.mountTags(onServer)
	n.mountAttachments(onServer)
	return s
}

func (n *nova) listFlavors(view func(*request, *flavor) any) handler {
	return func(r *request) (reply, error) {
		return listPage(r, "flavors", n.flavors.where(everything), everything, func(f *flavor) any { return view(r, f) })
	}
}

func (n *nova) showFlavor(key string, view func(*request, *flavor) any) handler {
	return func(r *request) (reply, error) {
		if f, found := n.flavors.get(r.id()); found {
			return ok(object{key: view(r, f)})
		}
		return reply{}, notFound("Flavor %s could not be found.", r.id())
	}
}

func viewFlavor(r *request, f *flavor) any {
	view := object{
		"id": f.id, "name": f.name, "vcpus": f.vcpus, "ram": f.ram, "disk": f.disk, "swap": "", "rxtx_factor": 1,
		"OS-FLV-EXT-DATA:ephemeral": 0, "OS-FLV-DISABLED:disabled": false, "os-flavor-access:is_public": true,
	}
	if r.micro >= 61 {
		view["extra_specs"] = object{}
	}
	if r.micro >= 75 {
		view["swap"] = 0
	}
	return view
}

func (n *nova) usage(project string) map[string]int {
	return map[string]int{
		"instances": n.servers.count(project), "cores": n.cores[project], "ram": n.ram[project], "server_groups": n.groups.count(project),
	}
}

func (n *nova) showLimits(r *request) (reply, error) {
	project := r.project()
	if r.admin() && r.query.Has("tenant_id") {
		project = r.query.Get("tenant_id")
	}
	limit, used := n.quota.of(project), n.usage(project)
	return ok(object{"limits": object{"rate": []object{}, "absolute": map[string]int{
		"maxTotalInstances": limit["instances"], "totalInstancesUsed": used["instances"],
		"maxTotalCores": limit["cores"], "totalCoresUsed": used["cores"],
		"maxTotalRAMSize": limit["ram"], "totalRAMUsed": used["ram"],
		"maxServerGroups": limit["server_groups"], "totalServerGroupsUsed": used["server_groups"],
		"maxServerGroupMembers": limit["server_group_members"], "maxServerMeta": limit["metadata_items"], "maxTotalKeypairs": limit["key_pairs"],
	}}})
}
