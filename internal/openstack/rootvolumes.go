package openstack

import (
	"context"
	"fmt"
	"strings"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// planVolume makes a node's root volume. Cinder is asked directly, because a
// volume that Nova makes can have neither a mark nor a zone of its own.
func (b *booting) planVolume(n *node, cleared engine.Need) *engine.Value[rest.Volume] {
	pl, where := n.pool, n.pool.domains[n.domain]
	if pl.RootVolume == nil {
		return engine.Known(rest.Volume{})
	}
	size := pl.RootVolume.Size
	costs := map[quota]int{quotaVolumes: 1, quotaGigabytes: size}
	step := stepTo(engine.Create, kindVolume, n.name, joined(nonEmpty(fmt.Sprintf("%d GiB", size), where.volumeType, where.volumeZone)), cleared)
	for _, old := range b.o.volumes[n.resource()] {
		costs[quotaVolumes]--
		costs[quotaGigabytes] -= old.Size
		step.Changes[0].Action = engine.Replace
	}
	volume := b.planner.create(creation[rest.Volume]{
		step: step, in: b.api.Volumes, resource: n.resource(), costs: costs,
		call: posting(b.api.Volumes, func(head rest.Header) rest.Volume {
			return rest.Volume{Header: head, Size: size, Type: where.volumeType, Zone: where.volumeZone, ImageID: pl.image.ID}
		}),
	})
	return b.g.Add(waitTo(n.name, "fill volume", volume), func(ctx context.Context) (rest.Volume, error) {
		return volume.Get(), engine.Await(ctx, bootTimeout, func(ctx context.Context) error {
			switch current, err := b.sweeper.volumes.latest(ctx, volume.Get().ID); {
			case err != nil || current.Status == "available":
				return err
			case strings.HasPrefix(current.Status, "error"):
				return fmt.Errorf("the volume %s is in error; `openstack volume message list` may say why. Run apply again to make a new one", current.ID)
			default:
				return engine.NotYet("the volume is %s", current.Status)
			}
		})
	})
}
