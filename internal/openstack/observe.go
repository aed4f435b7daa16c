package openstack

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
)

// Observed is what a cluster owns, and all else that planning needs to know of the cloud.
type Observed struct {
	*Inventory

	images      []rest.Image
	flavors     []rest.Flavor
	zones       []rest.Zone
	volumeTypes []rest.VolumeType
	volumeZones []rest.Zone
	providers   []rest.Provider
	// sharedGroups are the additional security groups that belong to other projects.
	sharedGroups []rest.SecurityGroup
	// neighbours are the ports, of any project, that we may see on the existing networks that the file names.
	neighbours []rest.Port
	// listeners are those of each of the cluster's balancers, by its ID, with their pools, monitors and members.
	listeners map[string][]rest.Listener
	quotas    quotas
	// cloudAddresses are those of the cloud's own APIs.
	cloudAddresses []netip.Addr
	// clusterLogin is what openstack.clusterCloud gives, unless noClusterLogin says why it cannot be used.
	clusterLogin   facts.CloudLogin
	noClusterLogin error
}

// Observe reads what Plan needs. It takes the cluster before or after its defaults.
func (c *Cloud) Observe(ctx context.Context, cluster *api.Cluster) (*Observed, error) {
	o := &Observed{}
	r := startReading(ctx)
	r.read(&o.Inventory, func(ctx context.Context) (*Inventory, error) { return c.Inventory(ctx, cluster.Metadata.Name) })
	r.read(&o.images, c.api.Images.List)
	r.read(&o.flavors, c.api.Flavors.List)
	r.read(&o.zones, c.api.Zones.List)
	r.read(&o.providers, ifOffered(c.api.Providers, new(error)))
	if slices.ContainsFunc(cluster.Spec.AllPools(), func(p api.Pool) bool { return p.RootVolume != nil }) {
		r.read(&o.volumeTypes, ifOffered(c.api.VolumeTypes, new(error)))
	}
	r.read(&o.volumeZones, ifOffered(c.api.VolumeZones, new(error)))
	if entry := cluster.Spec.OpenStack.ClusterCloud; entry != "" {
		r.Go(func() error {
			o.clusterLogin, o.noClusterLogin = c.logInAsCluster(ctx, entry)
			return nil
		})
	}
	r.Go(func() error {
		o.cloudAddresses = addressesOfHosts(ctx, c.api.Hosts())
		return nil
	})
	if err := r.Wait(); err != nil {
		return nil, err
	}
	if err := o.noRecord; err != nil && !errors.Is(err, errNoRecord) {
		return nil, engine.Refuse(err)
	}
	return o, c.observeDetails(ctx, &cluster.Spec, o)
}

// observeDetails reads what can be asked for only after the first answers.
func (c *Cloud) observeDetails(ctx context.Context, spec *api.Spec, o *Observed) error {
	images := []string{spec.OpenStack.Image}
	var groups []string
	for _, pool := range spec.AllPools() {
		images = append(images, pool.Image)
		groups = append(groups, pool.AdditionalSecurityGroups...)
	}
	for _, server := range o.servers.all() {
		images = append(images, server.Metadata[keyImageID])
	}
	networks := each(o.existingSubnets(subnetRefs(spec)), func(s rest.Subnet) string { return s.NetworkID })

	r := startReading(ctx)
	// In a new project, the first list of security groups has just made the default one.
	c.readQuotas(r, &o.quotas)
	var hiddenImages []rest.Image
	r.read(&hiddenImages, unlisted(c.api.Images, images, o.images))
	r.read(&o.sharedGroups, unlisted(c.api.Groups, groups, o.project.groups))
	if len(networks) > 0 {
		r.read(&o.neighbours, c.api.Ports.WithOtherProjects().With("network_id", distinct(networks)...).List)
	}
	r.read(&o.listeners, func(ctx context.Context) (map[string][]rest.Listener, error) {
		return c.readListeners(ctx, o.balancers.all())
	})
	err := r.Wait()
	o.images = append(o.images, hiddenImages...)
	return err
}

var uuid = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// unlisted reads the objects that refs give by ID and that a list leaves out, such as hidden and community images.
func unlisted[T rest.Object](collection rest.Collection[T], refs []string, listed []T) func(context.Context) ([]T, error) {
	return func(ctx context.Context) ([]T, error) {
		var found []T
		for _, id := range distinct(filter(refs, uuid.MatchString)) {
			if _, ok := byID(listed, id); ok {
				continue
			}
			switch object, err := collection.Get(ctx, id); {
			case err == nil:
				found = append(found, object)
			case !rest.Is(err, http.StatusNotFound) && !rest.Is(err, http.StatusForbidden):
				return nil, err
			}
		}
		return found, nil
	}
}

// addressesOfHosts leaves out the names that only a proxy can resolve.
func addressesOfHosts(ctx context.Context, hosts []string) []netip.Addr {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	var all []netip.Addr
	for _, host := range distinct(hosts) {
		addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		all = append(all, each(addresses, netip.Addr.Unmap)...)
	}
	return distinct(all)
}

// existingSubnets leaves out what it cannot find, which Plan reports.
func (o *Observed) existingSubnets(refs []string) []rest.Subnet {
	var subnets []rest.Subnet
	for _, ref := range refs {
		if subnet, err := lookUp("subnet", ref, o.project.subnets); err == nil {
			subnets = append(subnets, subnet)
		}
	}
	return subnets
}

// subnetRefs are the existing subnets that the file puts nodes on.
func subnetRefs(spec *api.Spec) []string {
	return append(each(spec.AllPools(), func(p api.Pool) string { return p.Subnet }), spec.OpenStack.Subnets...)
}
