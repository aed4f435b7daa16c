package ztp

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"kubestead/internal/yamldoc"
)

// Networking is what a cluster says of who balances its API.
type Networking struct {
	// UserManaged says that the user brings a balancer. A single master, which needs none, must have said so.
	UserManaged bool
	// InOverrides says that installConfigOverrides spoke of it, and OtherOverrides are the rest of its keys.
	InOverrides    bool
	OtherOverrides []string
	// Findings are about installConfigOverrides and the AgentClusterInstall's template.
	Findings Findings
}

func (r *report) networkingIn(cluster *place) (Networking, *bool) {
	o, said := r.parseOverrides(cluster.field("installConfigOverrides"))
	return Networking{InOverrides: said != nil, OtherOverrides: slices.Sorted(maps.Keys(o.values))}, said
}

// NetworkingOf returns a reader for the clusters of a SiteConfig, by index. It opens nothing but one template.
func NetworkingOf(document *yamldoc.Node) func(index int, open Opener) Networking {
	// The caller reads the rest of the file by its own rules, so what is found in it is dropped.
	site := sync.OnceValue(func() *siteConfig { return new(report).readSite(document) })
	return func(index int, open Opener) Networking {
		s := newSession(Options{})
		s.open = open
		c := site().Spec.Clusters[index]
		c.CrSuppression = nil
		n, _ := s.networkingIn(c.place)
		j := s.newJob(site(), &c)
		scope{job: j}.add(s.kinds[slices.IndexFunc(s.kinds, func(k kind) bool { return k.name == kindInstall })])
		n.UserManaged, n.Findings = j.installSpec().wantsOwnBalancer(), s.sorted()
		return n
	}
}

// NetworkingOfInstance reads a ClusterInstance, which says it with its platform.
func NetworkingOfInstance(document *yamldoc.Node) Networking {
	var r report
	spec := rootOf(document).field("spec")
	n, said := r.networkingIn(spec)
	n.UserManaged = *cmp.Or(said, new(isOwnPlatform(spec.field("platformType").text())))
	n.Findings = r.sorted()
	return n
}
