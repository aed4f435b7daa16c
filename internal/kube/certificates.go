package kube

import (
	"context"
	"strings"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/host"
)

// renewWithin is how near their end apply renews the control plane's certificates.
const renewWithin = 30 * 24 * time.Hour

// IsAuthority reports whether a node's certificate is that of a CA, which nothing renews.
func IsAuthority(file string) bool { return strings.HasSuffix(file, "ca.crt") }

// certificatesDue says why a node's certificates need renewing, and whether any has run out.
// A kubelet renews its own, unless it was away for too long.
func (s NodeState) certificatesDue() (why string, expired bool) {
	if s.applied[partCertificates] == interrupted {
		why = "a renewal was interrupted"
	}
	for file, expiry := range s.Certificates {
		switch left := expiry.Sub(s.seen); {
		case IsAuthority(file):
		case left <= 0:
			return "they have expired", true
		case left < renewWithin && file != KubeletCertificate:
			why = "they expire within 30 days"
		}
	}
	return why, false
}

// PlanRenewal renews the certificates of every control-plane node, and of each kubelet that no longer can.
// It needs SSH alone, and of the inputs only the cluster, the record, the nodes and the authority.
func PlanRenewal(g *engine.Graph, in Inputs) {
	p := newPlanner(g, in)
	p.authority = engine.Known(in.Authority)
	p.planCertificates(true)
}

// planCertificates takes the control plane one node at a time while it serves.
// With expired certificates it does not, and no node can get well alone.
func (p *planner) planCertificates(forced bool) engine.Need {
	var all []engine.Need
	var previous engine.Need
	for _, n := range p.Nodes {
		link, seen := n.Link.Peek()
		if !seen || !link.State.has(partKubelet) {
			continue
		}
		why, expired := link.State.certificatesDue()
		if why == "" && forced && n.controlPlane() {
			why = "as asked"
		}
		if why == "" {
			continue
		}
		step := engine.Step{Name: n.Name + ": renew certificates", Needs: []engine.Need{p.authority}, Waits: true}
		step.Changes = engine.Disrupting(engine.Restarts, engine.Update, "certificates", n.Name, why)
		inTurn := n.controlPlane() && !expired && p.Members != nil
		if inTurn {
			step.Needs = append(step.Needs, previous, p.leader.Link)
		}
		renewed := p.g.Do(step, func(ctx context.Context) error {
			if inTurn {
				if err := p.passGate(ctx, func(m Membership) error { return m.MayStop(n.Name) }); err != nil {
					return err
				}
			}
			return p.renew(ctx, n, link)
		})
		if all = append(all, renewed); inTurn {
			previous = renewed
		}
	}
	return engine.All(all...)
}

func (p *planner) renew(ctx context.Context, n *Node, l *Link) error {
	s := new(host.Script).Write(stampFile(partCertificates, interrupted))
	if !l.State.Certificates[KubeletCertificate].After(l.State.seen) {
		issue, err := p.kubeletCertificate(n)
		if err != nil {
			return err
		}
		s.Shell(issue.String()).Command("systemctl", "restart", "kubelet.service")
	}
	if n.controlPlane() {
		// All restart, since the API server also has a certificate that lives only in its memory.
		s.Shell("kubeadm certs renew all --config " + kubeadmConfigFile + " >/dev/null")
		s.Shell(`trap 'systemctl start kubelet.service' EXIT`).Shell(haltControlPlane)
	}
	if _, err := l.Host.Run(ctx, s); err != nil {
		return err
	}
	if n.controlPlane() {
		if err := p.awaitStaticPods(ctx, l); err != nil {
			return err
		}
	}
	_, err := l.Host.Run(ctx, new(host.Script).Write(stampFile(partCertificates, "done")))
	return err
}

// kubeletCertificate is a script that gives a kubelet one to start from. After it, they are its own to rotate.
func (p *planner) kubeletCertificate(n *Node) (*host.Script, error) {
	const first = kubeletDir + "/pki/kubelet-client-first.pem"
	client, err := signClient(&p.authority.Get().kubernetes, "system:node:"+n.Name, "system:nodes", leafLifetime)
	s := new(host.Script).Write(host.File{Path: first, Mode: 0o600, Content: client.certificate + client.key})
	return s.Command("ln", "-sf", first, KubeletCertificate), err
}
