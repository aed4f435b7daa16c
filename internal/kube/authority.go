package kube

import (
	"context"
	"errors"
	"fmt"

	"kubestead/internal/engine"
	"kubestead/internal/host"
)

// planAuthority yields the cluster's one CA. It makes a new one only when none
// is recorded, and every control-plane node has answered that it has none.
func (p *planner) planAuthority() *engine.Value[*Authority] {
	if p.Authority != nil {
		return engine.Known(p.Authority)
	}
	var values []*engine.Value[*Link]
	for _, n := range p.controlPlane {
		values = append(values, n.Link)
	}
	links := engine.Gather(values)
	return p.g.Add(engine.Step{Name: "certificate authority", Needs: []engine.Need{links}}, func(ctx context.Context) (*Authority, error) {
		for _, l := range links.Get() {
			if l.State.CA == "" || p.Record.CA != "" && l.State.CA != p.Record.CA {
				continue
			}
			found, err := ReadAuthority(ctx, l.Host)
			if err == nil && p.Record.CA == "" && !found.belongsTo(p.Record.UID) {
				return nil, foreignCA(l)
			}
			return found, err
		}
		if p.Record.CA != "" {
			return nil, errors.New("no control-plane node has the cluster's CA any more, and a new one would shut out every client; nothing was changed")
		}
		return NewAuthority(p.Record.UID)
	})
}

func foreignCA(l *Link) error {
	return fmt.Errorf("%s has the certificates of another cluster in %s, perhaps from its image; they were left alone", l.Machine.Name, pkiDir)
}

func (p *planner) authorityPart() part {
	return part{name: partAuthority, after: []engine.Need{p.authority}, script: func(_ context.Context, l *Link) (*host.Script, error) {
		authority := p.authority.Get()
		if l.State.CA != "" && l.State.CA != authority.Fingerprint() {
			return nil, foreignCA(l)
		}
		return new(host.Script).Write(authority.nodeFiles()...).Command("sync", pkiDir, pkiDir+"/etcd"), nil
	}}
}

// planRecord writes the CA's fingerprint and the founders into the record, and
// perhaps that etcd has served.
func (p *planner) planRecord(name string, served bool, after ...engine.Need) engine.Need {
	return p.g.Do(engine.Step{Name: name, Needs: append(after, p.authority, p.Recorded)}, func(ctx context.Context) error {
		record := p.Record
		record.CA, record.Served, record.Founders = p.authority.Get().Fingerprint(), served, nil
		for _, n := range p.founders {
			record.Founders = append(record.Founders, n.Serial)
		}
		return p.SaveRecord(ctx, record)
	})
}
