package kube

import (
	"context"
	"strings"

	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/host"
)

const etcdDir = "/var/lib/etcd"

// foundEtcdPart starts the whole first membership at once, with no joining.
func (p *planner) foundEtcdPart(after ...engine.Need) part {
	addresses := addressesOf(p.founders)
	pt := p.etcdPart("new", func(context.Context, *Link) (map[string]string, error) {
		peers := map[string]string{}
		for i, founder := range p.founders {
			peers[founder.Name] = peerURL(addresses.Get()[i][0])
		}
		return peers, nil
	}, append(after, addresses)...)
	// Until the founders are recorded, a run with another count may find this one's manifest.
	pt.again = p.Record.CA == ""
	return pt
}

// joinEtcdPart adds the node to an etcd that serves or, if it is a member, restarts it with another release.
func (p *planner) joinEtcdPart(after ...engine.Need) part {
	pt := p.etcdPart("existing", func(ctx context.Context, l *Link) (map[string]string, error) {
		if l.State.has(partAPIServer) {
			if err := p.passGate(ctx, func(m Membership) error { return m.MayStop(l.Machine.Name) }); err != nil {
				return nil, err
			}
		}
		return p.enrol(ctx, l)
	}, append(after, p.leader.Link)...)
	pt.restarts, pt.waits = true, true
	pt.check = func(ctx context.Context, l *Link) error {
		if !l.State.has(partAPIServer) {
			return nil // it starts with the kubelet
		}
		return p.awaitStaticPods(ctx, l, "etcd")
	}
	return pt
}

// etcdPart signs the node's certificates and writes etcd's manifest. etcd reads
// the peers and the state only when it has no data.
func (p *planner) etcdPart(state string, peers func(context.Context, *Link) (map[string]string, error), after ...engine.Need) part {
	return part{
		name: partEtcd, settings: settings(p.image(artifacts.Etcd).Ref), after: append(after, p.API, p.authority),
		script: func(ctx context.Context, l *Link) (*host.Script, error) {
			urls, err := peers(ctx, l)
			if err != nil {
				return nil, err
			}
			var initial []string
			for _, peer := range sortedArguments(urls) {
				initial = append(initial, peer.Name+"="+peer.Value)
			}
			config := p.kubeadmConfig(l, argument{"initial-cluster", strings.Join(initial, ",")}, argument{"initial-cluster-state", state})
			const file = "/etc/kubestead/kubeadm-etcd.yaml"
			// `certs all` would refuse an API server's certificate that is due to be made again.
			phases := []string{"certs all", "etcd local"}
			if l.State.Certificates[pkiDir+"/etcd/peer.crt"].After(l.State.seen) && l.State.Certificates[pkiDir+"/apiserver.crt"].After(l.State.seen) {
				phases = phases[1:]
			}
			s := runPhases(new(host.Script), file, config, phases...).Command("rm", file)
			// An API server without its etcd hangs, and the kubelet would wait two minutes for it before starting the new one.
			if l.State.has(partAPIServer) {
				s = replacing(s, "kube-apiserver", "etcd")
			}
			return s, nil
		},
	}
}
