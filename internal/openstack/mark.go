package openstack

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"kubestead/api"
	"kubestead/internal/openstack/rest"
)

// mark says which cluster owns an object, and what the object is to it. Every
// create call carries one, so that nothing exists unmarked even for a moment.
type mark struct {
	cluster, resource string
	// lease is set on the security group that holds the cluster's lock.
	lease string
}

var markSyntax = regexp.MustCompile(`^kubestead/v1 cluster=(\S+) resource=(\S+)(?: lease=(.+))?$`)

func (m mark) String() string {
	text := fmt.Sprintf("kubestead/v1 cluster=%s resource=%s", m.cluster, m.resource)
	if m.lease != "" {
		text += " lease=" + m.lease
	}
	return text
}

// markOf returns the mark of one of the project's objects, and the zero mark for any other.
// An object that names no project comes from a list that holds only the login's.
func (c *Cloud) markOf(o rest.Object) mark {
	head := o.Head()
	match := markSyntax.FindStringSubmatch(head.Description)
	if match == nil || head.ProjectID != "" && head.ProjectID != c.api.ProjectID {
		return mark{}
	}
	return mark{cluster: match[1], resource: match[2], lease: match[3]}
}

// The resources that a cluster has at most one of in each kind of object.
const (
	theNetwork = "network"
	theRouter  = "router"
	theLock    = "lock"
	theSSH     = "ssh"
	theAPI     = "api"
	theIngress = "ingress"

	// Security groups, with theIngress. The nodes' group holds the record.
	theNodes        = "nodes"
	theControlPlane = "control-plane"
	theServices     = "services"

	// servicePrefix and an address are the resource of a port of MetalLB's.
	servicePrefix = "service/"
)

// nodeID identifies a node for life. Its server, root volume and primary port share a resource.
type nodeID struct {
	pool   string
	serial int
}

func (n nodeID) resource() string { return fmt.Sprintf("node/%s/%d", n.pool, n.serial) }

// portOn is the resource of the node's port on an additional network.
func (n nodeID) portOn(networkID string) string { return n.resource() + "/" + networkID }

func (n nodeID) name(cluster string) string {
	return (&api.Cluster{Metadata: api.Metadata{Name: cluster}}).NodeName(n.pool, n.serial)
}

// compare puts the control plane first.
func (n nodeID) compare(other nodeID) int {
	return cmp.Or(preferring(n.pool == api.ControlPlanePool, other.pool == api.ControlPlanePool),
		cmp.Compare(n.pool, other.pool), cmp.Compare(n.serial, other.serial))
}

var nodeSyntax = regexp.MustCompile(`^node/([^/]+)/([1-9]\d*)$`)

func parseNode(resource string) (nodeID, bool) {
	match := nodeSyntax.FindStringSubmatch(resource)
	if match == nil {
		return nodeID{}, false
	}
	serial, err := strconv.Atoi(match[2])
	return nodeID{match[1], serial}, err == nil
}

// serverGroupResource names one of the groups of a pool in a zone, which may be empty.
func serverGroupResource(pool string, policy api.ServerGroupPolicy, zone string, part int) string {
	if zone != "" {
		pool += "/" + url.PathEscape(zone)
	}
	return fmt.Sprintf("pool/%s/%s/%d", pool, policy, part)
}

// marked holds a cluster's objects of one kind, by resource. A resource has
// twins when a create call took effect after its retry; the one to keep is first.
type marked[T rest.Object] map[string][]T

// ownedBy picks a cluster's objects from a list.
func (c *Cloud) ownedBy[T rest.Object](cluster string, objects []T) marked[T] {
	own := marked[T]{}
	for _, o := range objects {
		if m := c.markOf(o); m.cluster == cluster && cluster != "" {
			own[m.resource] = append(own[m.resource], o)
		}
	}
	return own
}

func (m marked[T]) get(resource string) (object T, ok bool) {
	if twins := m[resource]; len(twins) > 0 {
		return twins[0], true
	}
	return object, false
}

// all lists every object, twins too, in a steady order.
func (m marked[T]) all() []T {
	var all []T
	for _, resource := range slices.Sorted(maps.Keys(m)) {
		all = append(all, m[resource]...)
	}
	return all
}

func (m marked[T]) has(id string) bool {
	for _, twins := range m {
		if _, ok := byID(twins, id); ok {
			return true
		}
	}
	return false
}
