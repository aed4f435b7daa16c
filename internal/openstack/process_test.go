package openstack

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
)

// process is one run of the program, from its login on. It makes all the calls to the cloud that the cluster package does.
type process struct {
	world
	kubernetes *kubernetes
	// kill ends it as SIGKILL would: calls that have left still take effect, and no other leaves.
	kill func()
}

// kubernetes is what a cluster knows of its cloud.
type kubernetes struct {
	sync.Mutex
	// nodes has the server's ID for each that has joined, and has not been evicted.
	nodes      map[string]string
	credential string
}

func (k *kubernetes) change(f func()) {
	k.Lock()
	defer k.Unlock()
	f()
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (w *world) start(k *kubernetes) *process {
	alive, kill := context.WithCancel(w.Context())
	p := &process{world: *w, kubernetes: k, kill: kill}
	p.ctx = through(alive, roundTripper(func(r *http.Request) (*http.Response, error) {
		if alive.Err() != nil {
			return nil, alive.Err()
		}
		answer, err := w.sim.RoundTrip(r)
		if alive.Err() != nil {
			return nil, alive.Err()
		}
		return answer, err
	}))
	return p
}

// change plans, locks if there is anything to do, and then plans and runs each round.
func (p *process) change(plan func() (g *engine.Graph, more bool, _ error)) (err error) {
	if p.Cloud, err = p.tryLogIn("sandbox"); err != nil {
		return err
	}
	if g, more, err := plan(); err != nil || len(g.Changes()) == 0 && !more {
		return err
	}
	return engine.WithLock(p.ctx, p.Lock(p.demo), "test", false, func(ctx context.Context) error {
		p.ctx = ctx
		for range 20 {
			g, more, err := plan()
			if err == nil {
				err = g.Run(ctx, 32)
			}
			if err != nil || !more {
				return err
			}
		}
		return errors.New("the rounds do not end")
	})
}

func (p *process) destroyAll() error {
	return p.change(func() (*engine.Graph, bool, error) {
		g := &engine.Graph{}
		inv, err := p.Inventory(p.ctx, p.demo)
		if err == nil {
			p.PlanTeardown(g, inv, TeardownOptions{DeleteVolumes: true})
		}
		return g, false, err
	})
}

func (p *process) applyAll(file *api.Cluster) error {
	k := p.kubernetes
	return p.change(func() (*engine.Graph, bool, error) {
		var o *Observed
		p.joined, p.tamper = slices.Collect(maps.Keys(k.nodes)), func(seen *Observed) { o = seen }
		g, infra, err := p.plan(file)
		if err != nil {
			return nil, false, err
		}
		p.planNodes(g, infra, o)
		issued, err := p.PlanCredential(g, file, facts.Record{UID: "1"}, o, k.credential, infra.Recorded)
		if issued != nil {
			g.Do(waitTo(p.demo, "store the credential", issued), func(context.Context) error {
				k.credential = issued.Get().CredentialID
				return nil
			})
		}
		return g, len(infra.Leaving)+len(infra.Later) > 0, err
	})
}

func (p *process) planNodes(g *engine.Graph, infra *Infrastructure, o *Observed) {
	k, served := p.kubernetes, infra.Recorded
	if record, _ := o.Record(); !record.Served {
		served = g.Do(stepTo(engine.Update, kindRecord, p.demo, "", infra.Recorded, infra.Nodes[0].Machine), func(ctx context.Context) error {
			record := infra.planner.opts.Record
			record.CA, record.Founders, record.Served = "fingerprint", []int{1}, true
			return p.SaveRecord(ctx, p.demo, record)
		})
	}
	for _, n := range infra.Nodes {
		if m, ok := n.Machine.Peek(); ok && m.Joined {
			continue
		}
		g.Do(stepTo(engine.Create, "node", n.Name, "", n.Machine, served, infra.Reachable), func(ctx context.Context) error {
			id := n.Machine.Get().ID
			if err := p.PinHostKeys(ctx, id, facts.HostKeys{Own: testKey}); err != nil {
				return err
			}
			k.change(func() { k.nodes[n.Name] = id })
			return p.MarkJoined(ctx, id)
		})
	}
	for _, l := range infra.Leaving {
		infra.Retire(l.Name, g.Do(waitTo(l.Name, "evict", infra.Bypassed), func(ctx context.Context) error {
			err := p.MarkLeaving(ctx, l.ID)
			if err == nil {
				k.change(func() { delete(k.nodes, l.Name) })
			}
			return err
		}))
	}
}
