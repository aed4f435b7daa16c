package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/kube"
)

// vacancyLasts spares the look under the lock a second wait for silence at the VIPs, unless the user took time to approve.
const vacancyLasts = 2 * time.Second

// preflight checks the hosts and the ways to the cluster, and gives all findings at once.
func (c *Cluster) preflight(ctx context.Context, s *survey, scope Scope) (warnings []string, _ error) {
	var servers []string
	for _, m := range s.servers {
		servers = append(servers, m.Name)
	}
	justVacant := time.Since(c.vipsVacantAt) < vacancyLasts
	found, err := s.hosts.Preflight(ctx, s.cluster, s.record, servers, justVacant)
	if err != nil {
		return nil, err
	}
	if found.VIPsVacant && !justVacant {
		c.vipsVacantAt = time.Now()
	}
	if !scope.InfrastructureOnly {
		found.Problems = append(found.Problems, c.checkAccess(ctx, s, scope, found.VIPsVacant)...)
	}
	return found.Warnings, engine.Refuse(found.Problems.Err())
}

func (c *Cluster) checkAccess(ctx context.Context, s *survey, scope Scope, vipsVacant bool) (problems api.Problems) {
	spec := &s.cluster.Spec
	// On hosts no key is removed but those that were added, and each has just been logged in to.
	if !spec.OnHosts() {
		identities, err := c.access.identities()
		if err != nil {
			problems.Add("ssh.privateKey", "%v", err)
			return problems
		}
		if keys := spec.SSH.AuthorizedKeys; len(keys) > 0 && !identities.Prefer(keys) {
			problems.Add("ssh.authorizedKeys", "none of these is yours, so you would be locked out; add %q, or set ssh.privateKey", identities.PublicKey())
		}
	}
	for _, m := range s.machines {
		// A host that has not joined is named by its own preflight, and one that is to go need not be trusted.
		_, isServer := s.server(m.Name)
		newHost := !m.Joined && !isServer
		if err := s.unknown[m.Name]; isDistrust(err) && !newHost && !slices.Contains(scope.Replace, m.Name) && !s.isRemoved(m.Name) {
			problems.Add("", "%s: %v", m.Name, err)
			break // behind a gateway, all give the same
		}
	}
	dial, err := c.access.outside()
	if err != nil {
		problems.Add("ssh.jumpHost", "%v", err)
		return problems
	}
	ours := s.authority
	if scope.restore != nil && ours == nil {
		ours = scope.restore.authority
	}
	// Any other endpoint is on a port or a host of the cluster's own.
	shared := spec.API.LoadBalancer == api.BalancerExternal || spec.OnHosts() && spec.API.LoadBalancer == api.BalancerVIP
	// A knock from here at a VIP that nobody holds would only run out of time.
	shared = shared && (!vipsVacant || spec.API.Hostname != "")
	if endpoint, ok := s.apiEndpoint(); ok && shared && (s.record.CA == "" || ours != nil) {
		if err := kube.CheckVacant(ctx, endpoint.ForUsers(), ours, dial); err != nil {
			problems.Add("api", "%v", err)
		}
	}
	return problems
}

func (s *survey) isRemoved(node string) bool {
	h := s.hosts.Named(node)
	return h != nil && h.Path == ""
}

// checkQuorum refuses where too few of etcd's members are left for it ever to agree again.
// One that is only stopped, or silent while nothing needs to join, is waited for.
func (s *survey) checkQuorum(gr *ground) error {
	if !s.record.Served || s.quorate() {
		return nil
	}
	var left, silent []string
	for _, m := range s.machines {
		if link := s.links[m.Name]; m.Pool != api.ControlPlanePool || !m.Joined || link != nil && !link.State.IsMember() {
			continue
		}
		if s.silent[m.Name] && m.Down == "" {
			silent = append(silent, m.Name)
		} else {
			left = append(left, m.Name)
		}
	}
	voters := s.cluster.Spec.ControlPlane.Size()
	if members := s.membership(); members != nil {
		voters = members.Voters()
	}
	waitsForSilent := len(gr.leaving) == 0 && len(left)+len(silent) >= s.cluster.Spec.ControlPlane.Size()
	if len(left) >= kube.Quorum(voters) || waitsForSilent && len(left)+len(silent) >= kube.Quorum(voters) {
		return nil
	}
	remedy := "`kubestead restore` brings the data back from what is left, or with --from from a backup"
	if len(silent) > 0 {
		remedy = fmt.Sprintf("Bring back %s. If that cannot be done, %s", strings.Join(silent, " or "), remedy)
	}
	return fmt.Errorf("etcd has lost its quorum: it needs %d of its %d members, and has %d. %s", kube.Quorum(voters), voters, len(left), remedy)
}

// checkUpgrade lets one begin only from a cluster that is well, and whose last has ended.
func (s *survey) checkUpgrade() error {
	if s.upgradeFrom == nil {
		return nil
	}
	var problems api.Problems
	if unwell := s.problems(); len(unwell) > 0 {
		problems.Add("kubernetes.version", "an upgrade needs a healthy cluster. Put the version back and apply, to repair this first: %s", strings.Join(unwell, "; "))
	} else if behind := s.state.Behind(s.upgradeFrom.Kubernetes); len(behind) > 0 {
		problems.Add("kubernetes.version", "the upgrade to %s has not reached %s; apply that version first", s.upgradeFrom.Kubernetes, strings.Join(behind, ", "))
	}
	return problems.Err()
}

// checkDrains finds, before anything has changed, the pods that would stop a run half way.
func (s *survey) checkDrains(ctx context.Context, plan *Plan, opts kube.DrainOptions) error {
	for _, change := range plan.Changes {
		if change.Disruption != engine.Drains || s.client == nil || s.links[change.Name] == nil {
			continue
		}
		err := kube.CheckDrain(ctx, s.client, change.Name, opts)
		if _, loose := errors.AsType[kube.LoosePods](err); loose {
			plan.Warnings, plan.blocked = append(plan.Warnings, err.Error()), errors.Join(plan.blocked, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
