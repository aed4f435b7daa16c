package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kube"
	"kubestead/internal/versions"
)

func checkVerdict(t *testing.T, what any, got error, want string) {
	t.Helper()
	if (got == nil) != (want == "") || !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("%v: got %v, want %q", what, got, want)
	}
}

func TestReleases(t *testing.T) {
	t.Setenv("KUBESTEAD_BUNDLE", "")
	running, _ := versions.For("1.34.2")
	next, _ := versions.For("1.35")
	patched, _ := versions.For("1.34")
	for _, c := range []struct {
		version, becomes, refusal string
		refresh                   bool
	}{
		{version: "", becomes: "1.34.2"},
		{version: "1.34", becomes: "1.34.2"},
		{version: "", refresh: true, becomes: patched.Kubernetes},
		{version: "v1.34.10", becomes: "1.34.10"},
		{version: "1.35", becomes: next.Kubernetes},
		{version: "1.36", becomes: "1.34.2", refusal: "go to 1.35 first"},
		{version: "1.33", becomes: "1.34.2", refusal: "cannot be downgraded"},
		{version: "1.34.1", becomes: "1.34.2", refusal: "cannot be downgraded"},
	} {
		cluster := &Cluster{wanted: &api.Cluster{Spec: api.Spec{Kubernetes: api.Kubernetes{Version: c.version}}}}
		s := &survey{exists: true, record: facts.Record{Components: running, Served: true}}
		checkVerdict(t, c, cluster.settleReleases(s, Scope{Refresh: c.refresh}).Err(), c.refusal)
		if got := s.record.Components.Kubernetes; got != c.becomes || (s.upgradeFrom != nil) != (got != "1.34.2") {
			t.Errorf("%+v: it becomes %s, from %v", c, got, s.upgradeFrom)
		}
	}
}

func TestLostQuorum(t *testing.T) {
	// A letter for each machine that is left of three: it Runs, is Off, or is Silent. No etcd answers.
	for left, want := range map[string]string{
		"RRR": "", "RSS": "", "ROO": "", "RR": "", "RO": "",
		"R": "needs 2 of its 3 members, and has 1. `kubestead restore`", "": "has 0", "RS": "Bring back cp-1",
	} {
		s := &survey{cluster: &api.Cluster{}, record: facts.Record{Served: true}, silent: map[string]bool{}}
		s.cluster.Spec.ControlPlane.Count = 3
		for i, letter := range left {
			m := facts.Machine{Name: fmt.Sprint("cp-", i), Pool: api.ControlPlanePool, Joined: true}
			if s.silent[m.Name] = letter == 'S'; letter == 'O' {
				m.Down = "SHUTOFF"
			}
			s.machines = append(s.machines, m)
		}
		checkVerdict(t, left, s.checkQuorum(new(ground)), want)
	}
}

// A destroy of hosts that is cut short leaves each of them marked as leaving, and with the CA.
func TestRenewalNeedsAControlPlaneThatStays(t *testing.T) {
	for leaving, want := range map[bool]string{false: "", true: "is leaving the cluster"} {
		m := facts.Machine{Name: "cp-1", Pool: api.ControlPlanePool, Joined: true, Leaving: leaving}
		s := &survey{cluster: &api.Cluster{}, machines: []facts.Machine{m}, links: map[string]*kube.Link{m.Name: {Machine: m}}}
		checkVerdict(t, leaving, s.planRenewal(&Plan{graph: new(engine.Graph)}), want)
	}
}

func TestALaterRoundDeletesOnlyWhatWasApproved(t *testing.T) {
	deleted := ""
	round := func(now string, later ...string) *Plan {
		plan := &Plan{graph: new(engine.Graph), more: len(later) > 0}
		plan.graph.Do(engine.Step{}, func(context.Context) error { deleted += now; return nil })
		for _, name := range append(later, now) {
			plan.Changes = append(plan.Changes, engine.Disrupting(engine.Deletes, engine.Delete, "server", name, "")...)
		}
		return plan
	}
	declining := Consent{Approve: func(*Plan) error { return errors.New("declined") }}
	for second, want := range map[string]struct{ deleted, failure string }{"b": {"ab", ""}, "c": {"a", "declined"}} {
		deleted = ""
		_, err := runRounds(t.Context(), round("a", "b"), declining, func(context.Context, *Plan) (*Plan, error) { return round(second), nil })
		checkVerdict(t, second, err, want.failure)
		if _, refused := errors.AsType[engine.Refusal](err); refused || deleted != want.deleted {
			t.Errorf("%s: deleted %q; a refusal, which promises no change: %v", second, deleted, refused)
		}
	}
	_, err := runRounds(t.Context(), round("a", "b"), declining, func(context.Context, *Plan) (*Plan, error) { return round("a", "b"), nil })
	checkVerdict(t, "the same round again", err, "no nearer")
}

func TestStatusPromisesToRenewNoCA(t *testing.T) {
	now := time.Now()
	for file, want := range map[string]string{"apiserver.crt": "apply renews it", "etcd/ca.crt": "does not renew a CA"} {
		state := kube.NodeState{Certificates: map[string]time.Time{"/etc/kubernetes/pki/" + file: now.AddDate(0, 0, 40)}}
		status := Status{Nodes: []NodeStatus{{Name: "cp-1"}}}
		status.checkCertificates(&survey{links: map[string]*kube.Link{"cp-1": {State: state}}}, now)
		if got := strings.Join(status.Warnings, "; "); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}
