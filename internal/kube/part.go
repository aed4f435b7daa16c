package kube

import (
	"context"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/host"
)

// The parts of a node. Each name is also that of a stamp in stampDir, which
// later releases must go on reading.
const (
	partKeys         = "ssh-keys"
	partSite         = "site"
	partCloudCA      = "cloud-ca"
	partSystem       = "system"
	partTools        = "tools"
	partPackages     = "packages"
	partPrograms     = "programs"
	partContainerd   = "containerd"
	partImages       = "images"
	partPreflight    = "preflight"
	partAuthority    = "authority"
	partEtcd         = "etcd"
	partAPIServer    = "api-server"
	partControllers  = "controllers"
	partKubelet      = "kubelet"
	partEndpoint     = "endpoint"
	partVIP          = "keepalived"
	partSnapshots    = "snapshots"
	partCertificates = "certificates"
)

// interrupted is the stamp of a part while it is being made again.
const interrupted = "interrupted"

// stampFile is root's alone, since a password could be guessed from its digest.
func stampFile(part, stamp string) host.File {
	return host.File{Path: stampDir + "/" + part, Mode: 0o600, Content: stamp + "\n"}
}

// part is one piece of a node's setup. When it is done, the node gets a stamp
// with a digest of the settings that it was made from. It is made again only if
// those change or its unit has stopped: not because a newer kubestead would
// write other text, nor because kubeadm has rewritten a file.
type part struct {
	name string
	// settings are the user's choices that the part depends on; nil for one that is made once.
	settings *engine.Value[any]
	// unit, if set, must be running.
	unit string
	// again makes the part whatever its stamp says.
	again bool
	after []engine.Need
	// restarts marks a part that interrupts something when it is made again.
	restarts bool
	waits    bool
	// script may do work of its own first. What it returns must be safe to run twice.
	script func(context.Context, *Link) (*host.Script, error)
	// check, if set, must pass after the script for the part to count as done.
	check func(context.Context, *Link) error
}

// settings wraps values that are known while planning.
func settings(values ...any) *engine.Value[any] { return engine.Known[any](values) }

// fixedScript is a part's script that depends on nothing found at run time.
func fixedScript(s *host.Script) func(context.Context, *Link) (*host.Script, error) {
	return func(context.Context, *Link) (*host.Script, error) { return s, nil }
}

// converge plans a part, and returns nil if the node is known to have it. For a
// node that has not been seen, the step looks when it runs.
func (p *planner) converge(n *Node, pt part) engine.Need {
	if pt.settings == nil {
		pt.settings = settings()
	}
	step := engine.Step{Name: n.Name + ": " + pt.name, Needs: append(pt.after, n.Link, pt.settings), Waits: pt.waits}
	if link, seen := n.Link.Peek(); seen {
		why := "new settings"
		if !engine.Pending(pt.settings) {
			why = pt.outdated(link)
		}
		if why == "" {
			return nil
		}
		// A node that is still joining is one line of the plan, whatever it lacks.
		if n.Joined {
			step.Changes = engine.Changing(engine.Update, "node", n.Name, pt.name+": "+why)
			if pt.restarts {
				step.Changes[0].Disruption = engine.Restarts
			}
		}
	}
	return p.g.Do(step, func(ctx context.Context) error {
		if link := n.Link.Get(); pt.outdated(link) != "" {
			return link.withJournal(ctx, pt.apply)
		}
		return nil
	})
}

// outdated says why the part must be made, or is empty.
func (pt part) outdated(l *Link) string {
	switch stamp := l.State.applied[pt.name]; {
	case stamp == "" || pt.again:
		return "not set up"
	case stamp != digest(pt.settings.Get()):
		return "new settings"
	case pt.unit != "" && !l.State.active[pt.unit]:
		return "not running"
	}
	return ""
}

func (pt part) apply(ctx context.Context, l *Link) error {
	work, err := pt.script(ctx, l)
	if err != nil {
		return err
	}
	// Going back to the old settings after a failure must undo what the new ones began.
	script := new(host.Script)
	if l.State.has(pt.name) {
		script.Write(stampFile(pt.name, interrupted)).Shell("changed=")
	}
	script.Shell(work.String())
	if pt.check != nil {
		if _, err := l.Host.Run(ctx, script); err != nil {
			return err
		}
		if err := pt.check(ctx, l); err != nil {
			return err
		}
		script = new(host.Script)
	}
	_, err = l.Host.Run(ctx, script.Write(stampFile(pt.name, digest(pt.settings.Get()))))
	return err
}

// has reports whether the part was ever made on the node.
func (s NodeState) has(part string) bool { return s.applied[part] != "" }

func digest(settings any) string { return facts.Digest(settings) }

// rollout keeps nodes that are in service from restarting something at the same
// time, so that a bad setting stops at the first.
type rollout struct{ last engine.Need }

func (r *rollout) converge(p *planner, n *Node, pt part) engine.Need {
	if !n.Joined {
		return p.converge(n, pt)
	}
	// A stopped unit is started at once: others may be waiting for it.
	if link, seen := n.Link.Peek(); !seen || pt.unit == "" || link.State.active[pt.unit] {
		pt.after = append(pt.after, r.last)
	}
	done := p.converge(n, pt)
	if done != nil {
		r.last = done
	}
	return done
}
