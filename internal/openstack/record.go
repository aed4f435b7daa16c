package openstack

import (
	"context"
	"fmt"
	"slices"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
)

// SaveRecord replaces the cluster's record, all or nothing.
func (c *Cloud) SaveRecord(ctx context.Context, name string, r facts.Record) error {
	return engine.Retry(ctx, func(ctx context.Context) error {
		groups, err := c.api.Groups.List(ctx)
		if err != nil {
			return err
		}
		group, ok := c.inventoryOf(name, &project{groups: groups}).groups.get(theNodes)
		if !ok {
			return fmt.Errorf("the security group that holds the record of %s is gone", name)
		}
		return c.writeRecord(ctx, group.ID, r)
	})
}

func (c *Cloud) writeRecord(ctx context.Context, groupID string, r facts.Record) error {
	tags, err := encodeRecord(r)
	if err != nil {
		return err
	}
	return c.api.SetGroupTags(ctx, groupID, tags)
}

// planRecord gives a new cluster its record.
func (p *planner) planRecord() engine.Need {
	if _, ok := p.o.Record(); ok {
		return engine.All()
	}
	if slices.ContainsFunc(p.o.servers.all(), hasJoined) {
		p.refuse("", "the cluster has nodes, but the tags that hold its record are gone from the security group %s; "+
			"without them it cannot be changed safely, only destroyed", p.named(theNodes))
	}
	group := p.groups[theNodes]
	return p.g.Do(stepTo(engine.Create, kindRecord, p.name, "versions and fixed settings", group), func(ctx context.Context) error {
		return p.writeRecord(ctx, group.Get().ID, p.opts.Record)
	})
}
