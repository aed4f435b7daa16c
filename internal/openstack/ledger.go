package openstack

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"kubestead/internal/engine"
	"kubestead/internal/openstack/rest"
)

// ledger is what a cluster must remember of things that leave no other trace in the project: whose its credentials
// are, and which serial numbers are spent. It is key=value tags on the control plane's security group. Each is
// added and removed on its own, so that steps can write side by side.
type ledger struct{ rest.SecurityGroup }

// theLedger is a security group that is nothing else, for a cluster of hosts. It is marked with the unique name.
const theLedger = "ledger"

func (l ledger) values(key string) (values []string) {
	for _, tag := range l.Tags {
		if value, ok := strings.CutPrefix(tag, key+"="); ok {
			values = append(values, value)
		}
	}
	return values
}

// serialKey fits a tag whatever the length of the pool's name.
func serialKey(pool string) string {
	return fmt.Sprintf("serial-%.20s-%08x", pool, crc32.ChecksumIEEE([]byte(pool)))
}

// highestSerial is the highest of a pool's serial numbers that is known to be spent, or 0.
func (l ledger) highestSerial(pool string) (highest int) {
	for _, value := range l.values(serialKey(pool)) {
		serial, _ := strconv.Atoi(value)
		highest = max(highest, serial)
	}
	return highest
}

// ledgerOf finds a cluster's ledger. It is empty if there is none.
func (c *Cloud) ledgerOf(name, uniqueName string, groups []rest.SecurityGroup) ledger {
	if group, ok := c.ownedBy(uniqueName, groups).get(theLedger); ok {
		return ledger{group}
	}
	inv := c.inventoryOf(name, &project{groups: groups})
	if record, ok := inv.Record(); ok && record.UniqueName(name) != uniqueName {
		return ledger{} // a namesake's
	}
	return inv.ledger()
}

func (i *Inventory) ledger() ledger {
	group, _ := i.groups.get(theControlPlane)
	return ledger{group}
}

// note adds tags to a ledger.
func (c *Cloud) note(ctx context.Context, l ledger, tags ...string) error {
	if l.ID == "" {
		return engine.NotYet("the cluster has no security group to note %s in", tags[0])
	}
	for _, tag := range without(tags, l.Tags) {
		if err := c.api.AddGroupTag(ctx, l.ID, tag); err != nil {
			return err
		}
	}
	return nil
}

// strike removes a ledger's tags that begin in one of these ways.
func (c *Cloud) strike(ctx context.Context, l ledger, prefixes ...string) error {
	for _, tag := range l.Tags {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(tag, prefix) }) {
			if err := c.api.RemoveGroupTag(ctx, l.ID, tag); err != nil {
				return err
			}
		}
	}
	return nil
}
