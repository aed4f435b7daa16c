package openstack

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/netip"
	"strings"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
)

// A server's metadata, beside its mark.
const (
	keyOneTimeHostKey = "kubestead.host-key.one-time"
	keyOwnHostKey     = "kubestead.host-key.own"
	keyJoined         = "kubestead.joined"
	keyLeaving        = "kubestead.leaving"

	// What the server was made from: the file's words, and what they meant then.
	keyImage      = "kubestead.image"
	keyImageID    = "kubestead.image-id"
	keyFlavor     = "kubestead.flavor"
	keyFlavorID   = "kubestead.flavor-id"
	keyZones      = "kubestead.zones"
	keyPolicy     = "kubestead.policy"
	keyRootVolume = "kubestead.root-volume"
	keyDomain     = "kubestead.failure-domain"
)

// PinHostKeys makes a server's pinned SSH host keys exactly these, in one call.
func (c *Cloud) PinHostKeys(ctx context.Context, serverID string, keys facts.HostKeys) error {
	return c.setMetadata(ctx, serverID, map[string]string{keyOneTimeHostKey: keys.OneTime, keyOwnHostKey: keys.Own})
}

// MarkJoined notes that a server has become a node. From then on it is never replaced for being in ERROR.
func (c *Cloud) MarkJoined(ctx context.Context, serverID string) error {
	return c.setMetadata(ctx, serverID, map[string]string{keyJoined: "true"})
}

// MarkLeaving notes that a node's removal has begun, so that any later run finishes it. Nova takes no metadata for a server
// in ERROR, shelved or rescued. That is no failure: no run goes past such a server unless it is told to replace it.
func (c *Cloud) MarkLeaving(ctx context.Context, serverID string) error {
	err := c.setMetadata(ctx, serverID, map[string]string{keyLeaving: "true"})
	if rest.Is(err, http.StatusConflict) && strings.Contains(err.Error(), "vm_state") {
		return nil
	}
	return err
}

func (c *Cloud) setMetadata(ctx context.Context, serverID string, items map[string]string) error {
	return engine.Retry(ctx, func(ctx context.Context) error { return c.api.SetMetadata(ctx, serverID, items) })
}

func hasJoined(s rest.Server) bool { return s.Metadata[keyJoined] != "" }
func isLeaving(s rest.Server) bool { return s.Metadata[keyLeaving] != "" }

func machineOf(cluster string, id nodeID, s rest.Server, addresses []netip.Addr) facts.Machine {
	m := facts.Machine{
		Name: id.name(cluster), Pool: id.pool, ID: s.ID, Addresses: addresses, ProviderID: "openstack:///" + s.ID,
		HostKeys: facts.HostKeys{OneTime: s.Metadata[keyOneTimeHostKey], Own: s.Metadata[keyOwnHostKey]},
		Joined:   hasJoined(s), Leaving: isLeaving(s),
	}
	if s.Status != statusActive {
		m.Down = s.Status
	}
	return m
}

// shapeOf is the file's words for what cannot change in a running server, as metadata.
func shapeOf(m api.Machines) map[string]string {
	shape := map[string]string{
		keyImage: m.Image, keyFlavor: m.Flavor, keyZones: joined(m.Zones), keyPolicy: string(m.ServerGroupPolicy), keyRootVolume: "",
	}
	if v := m.RootVolume; v != nil {
		shape[keyRootVolume] = fmt.Sprintf("%d GiB, types [%s], zones [%s]", v.Size, joined(v.Types), joined(v.Zones))
	}
	const longestValue = 255
	for key, value := range shape {
		if len(value) > longestValue {
			shape[key] = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(value)))
		}
	}
	return shape
}

// serverTag lets Nova, and people, filter a cluster's servers. It proves nothing.
func serverTag(cluster string) string {
	tag := "kubestead=" + cluster
	return tag[:min(len(tag), longestTag)]
}
