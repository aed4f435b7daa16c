package openstack

import (
	"context"
	"fmt"
	"net/netip"
	"strings"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
)

// TeardownOptions say what becomes of the things that a cluster's users may want to keep.
type TeardownOptions struct {
	// DeleteVolumes deletes the volumes and snapshots of claims.
	DeleteVolumes bool
	// KeepAddresses are floating IPs whose Services asked to keep them, which only the cluster's API can tell.
	KeepAddresses []netip.Addr
}

// HasServiceAddresses reports whether a teardown would delete floating IPs that were made for Services.
func (i *Inventory) HasServiceAddresses() bool {
	record, exists := i.Record()
	return exists && len(i.project.leftoversOf(record.UniqueName(i.Name), TeardownOptions{}).floatingIPs) > 0
}

// PlanTeardown adds the steps that delete all that a cluster owns, and all that its controllers made. It returns what
// stays. The record goes last, so that a destroy that was cut short leaves a cluster that is still known.
func (c *Cloud) PlanTeardown(g *engine.Graph, inv *Inventory, opts TeardownOptions) []Kept {
	record, recorded := inv.Record()
	if err := inv.checkOctavia(record); err != nil {
		g.Do(stepTo(engine.Delete, kindBalancer, inv.Name, ""), func(context.Context) error { return err })
		return nil
	}
	// Where nothing else is left, nobody will come back for it.
	c.planUnlock(g, inv, inv.Empty())
	s := c.newSweeper(g, inv)
	var released engine.Need
	var kept []Kept
	if recorded {
		released, kept = s.release(record, opts, s.sweepServers(inv.servers.all(), true))
	}
	s.plan(released)
	return kept
}

// PlanRelease is PlanTeardown for a cluster of hosts, which owns only its credentials and what its controllers made.
// By the time of after, those controllers must have stopped for good.
func (c *Cloud) PlanRelease(
	ctx context.Context, g *engine.Graph, cluster string, record facts.Record, opts TeardownOptions, after ...engine.Need,
) ([]Kept, error) {
	p, err := c.readProject(ctx)
	if err != nil {
		return nil, err
	}
	// What bears the cluster's plain name belongs to a namesake.
	s := c.newSweeper(g, &Inventory{Name: cluster, noRecord: errNoRecord, project: p})
	s.onHosts = true
	if err := s.inv.checkOctavia(record); err != nil {
		return nil, err
	}
	released, kept := s.release(record, opts, engine.All(after...))
	s.sweep(c.ownedBy(record.UniqueName(cluster), p.groups)[theLedger], deleting[rest.SecurityGroup](kindGroup, released), s.removeGroup)
	return kept, nil
}

func (i *Inventory) checkOctavia(record facts.Record) error {
	if used := record.Fixed.LoadBalancer == api.BalancerOctavia || record.Fixed.ServiceLoadBalancer == api.ServicesOctavia; used && i.project.noOctavia != nil {
		return engine.Refuse(fmt.Errorf("the cluster has load balancers, which this login cannot see: %w", i.project.noOctavia))
	}
	return nil
}

// release removes what the cluster's controllers made and logged in with, once they are stopped.
func (s *sweeper) release(record facts.Record, opts TeardownOptions, stopped engine.Need) (engine.Need, []Kept) {
	unique := record.UniqueName(s.inv.Name)
	services, kept := s.sweepServices(unique, opts, stopped)
	claims, keptClaims := s.sweepClaims(unique, opts, stopped)
	done, kept := []engine.Need{services, claims}, append(kept, keptClaims...)
	k := s.keyringOf(s.inv, record)
	for _, id := range distinct(append(idsOf(k.own), k.ledger.credentialIDs()...)) {
		if id == s.Session.CredentialID && !s.Session.Restricted {
			kept = append(kept, Kept{Kind: kindCredential, ID: id, Why: "it is this login; revoke it with `openstack application credential delete`"})
			continue
		}
		revoked, left := k.planRevoke(s.g, id, "", stopped)
		done, kept = append(done, revoked), append(kept, left...)
	}
	return engine.All(done...), kept
}

// Kept is something of the cluster's that stays in the cloud.
type Kept struct {
	Kind string `json:"kind"`
	Name string `json:"name,omitempty"`
	ID   string `json:"id"`
	Why  string `json:"why"`
}

func (k Kept) String() string {
	return fmt.Sprintf("the %s %s is kept: %s", k.Kind, strings.TrimSpace(k.Name+" "+k.ID), k.Why)
}
