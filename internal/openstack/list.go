package openstack

import (
	"context"
	"maps"
	"slices"
	"time"

	"kubestead/api"
)

// Summary is one line of a list of clusters. A half-made cluster may have only a name.
type Summary struct {
	Name          string `json:"name"`
	ControlPlanes int    `json:"controlPlanes"`
	Workers       int    `json:"workers"`
	Kubernetes    string `json:"kubernetes,omitempty"`
	// Endpoint is a host and port. The cloud does not know that of the user's own balancer.
	Endpoint string    `json:"endpoint,omitempty"`
	Created  time.Time `json:"created,omitzero"`
}

// List finds every cluster that owns something in the project, by name.
func (c *Cloud) List(ctx context.Context) ([]Summary, error) {
	p, err := c.readProject(ctx)
	if err != nil {
		return nil, err
	}
	born := map[string]time.Time{}
	for _, head := range p.heads() {
		m := c.markOf(head)
		if m.cluster == "" || m.resource == theLock || m.resource == theLedger {
			continue
		}
		if earliest := born[m.cluster]; earliest.IsZero() || !head.Created.IsZero() && head.Created.Before(earliest) {
			born[m.cluster] = head.Created.Time
		}
	}
	summaries := []Summary{}
	for _, name := range slices.Sorted(maps.Keys(born)) {
		summaries = append(summaries, c.inventoryOf(name, p).summary(born[name]))
	}
	return summaries, nil
}

func (i *Inventory) summary(created time.Time) Summary {
	record, _ := i.Record()
	s := Summary{Name: i.Name, Kubernetes: record.Components.Kubernetes, Created: created}
	for _, m := range i.Machines() {
		if m.Pool == api.ControlPlanePool {
			s.ControlPlanes++
		} else {
			s.Workers++
		}
	}
	if e, ok := i.Endpoint(nil); ok && e.Port != 0 {
		s.Endpoint = e.ForUsers()
	}
	return s
}
