package openstack

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/sandbox/cloudsim"
)

var (
	everyCall = flag.Bool("faults.all", false, "put each fault on every call in turn, which takes minutes")
	firstSeed = flag.Uint64("faults.seed", 1, "the seed of the delays, and of the schedules with several faults")
)

// A design is a cloud and a cluster. Between them they make every kind of object, and replace nodes in both orders.
type design struct {
	name  string
	cloud cloudsim.Options
	spec  func(*api.Spec)
}

var briskLatency = cloudsim.Latency{
	Port: 300 * time.Millisecond, Router: time.Second, ServerPlace: 300 * time.Millisecond, ServerBoot: time.Second,
	ServerDelete: time.Second, Volume: 500 * time.Millisecond, Amphora: 2 * time.Second, Balancer: 500 * time.Millisecond,
}

var designs = []design{
	{"octavia", cloudsim.Options{Latency: briskLatency}, func(s *api.Spec) {
		s.API, s.Pools[0].RootVolume = api.API{AllowedCIDRs: prefixes("192.0.2.0/24")}, &api.RootVolume{Size: 30}
	}},
	{"vip", cloudsim.Options{Latency: briskLatency, NoOctavia: true, SoftDelete: true, PageSize: 6}, func(s *api.Spec) {
		s.Pools[0].Addresses = addrs("10.0.0.50", "10.0.0.51", "10.0.0.52")[:s.Pools[0].Count]
	}},
}

// A stage is one command in a cluster's life. Each starts from what the last has left, and the last leaves nothing.
type stage struct {
	name string
	// workers is 0 for destroy.
	workers int
	flavor  string
}

var stages = []stage{{"create", 1, "m1.medium"}, {"grow", 3, "m1.medium"}, {"shrink", 1, "m1.medium"}, {"replace", 1, "m1.large"}, {name: "destroy"}}

// outcome is how a stage went.
type outcome struct {
	turns  []turn
	struck int
	census []string
}

// TestFaults runs a cluster's life on schedules of faults. After each stage the project must be as after a clean one:
// at once if the faults are passing, and else after one more run. Beside the cluster stand decoys, which nothing may touch.
func TestFaults(t *testing.T) {
	for _, d := range designs {
		var once sync.Once
		var clean []outcome
		for _, f := range faults {
			t.Run(d.name+"/"+f.name, func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) {
					once.Do(func() { clean = newTrial(t, d).cleanLife() })
					newTrial(t, d).suffer(f, clean)
				})
			})
		}
	}
}

// trial is a cloud with decoys in it, in which clusters live one after another.
type trial struct {
	*world
	design design
	decoys map[string]bool
}

func newTrial(t *testing.T, d design) *trial {
	w := inBubble(t, d.cloud)
	w.addDecoys()
	neighbour := w.full()
	if d.cloud.NoOctavia {
		neighbour = w.file()
	}
	neighbour.Metadata.Name, neighbour.Spec.Pools, neighbour.Spec.Network.Machines = w.demo+"-2", nil, prefixes("10.1.0.0/16")
	must(w.tryApply(neighbour))
	w.issue(w.Cloud, neighbour, facts.Record{UID: "1"}, "")
	p, decoys := w.inventory().project, map[string]bool{}
	for _, head := range append(p.heads(), heads(p.credentials.all)...) {
		decoys[head.ID] = true
	}
	return &trial{w, d, decoys}
}

func (t *trial) cleanLife() (clean []outcome) {
	before, k := t.census(), &kubernetes{nodes: map[string]string{}}
	for _, st := range stages {
		o, err := t.play(st, k, schedule{seed: *firstSeed})
		t.check(err)
		clean = append(clean, o)
	}
	t.equal("what destroy leaves", differences(clean[len(clean)-1].census, before), "")
	return clean
}

// suffer first puts the fault on the first call of each kind, all in one life. With -faults.all it then puts it on
// every call in turn, one to a life; a stage that has run out of calls gets scattered faults meanwhile.
func (t *trial) suffer(f fault, clean []outcome) {
	lives := 0
	if *everyCall {
		for _, o := range clean {
			lives = max(lives, len(o.turns))
		}
	}
	var single, several, missed int
	for life := -1; life < lives; life++ {
		k := &kubernetes{nodes: map[string]string{}}
		for i, st := range stages {
			turns := clean[i].turns
			s := schedule{*firstSeed, map[turn]fault{}}
			switch {
			case life < 0:
				for _, at := range turns {
					// A run that dies in a read has done nothing new.
					if at.nth == 1 && (!f.kills || at.kind[:3] != http.MethodGet) {
						s.faults[at] = f
					}
				}
			case life < len(turns):
				s.faults[turns[life]] = f
			default:
				s = scattered(seedOf(*firstSeed, f.name, life, st.name), f, turns)
			}
			o, err := t.play(st, k, s)
			if diff := differences(o.census, clean[i].census); err == nil && diff != "" {
				err = fmt.Errorf("the project differs from a clean run's:%s", diff)
			}
			if err != nil {
				t.Errorf("%s, in life %d, with %v: %v", st.name, life, s, err)
				t = newTrial(t.T, t.design)
				break
			}
			single, several, missed = single+oneIf(o.struck == 1), several+oneIf(o.struck > 1), missed+oneIf(o.struck == 0)
		}
	}
	t.Logf("schedules: %d with one fault, %d with several, %d whose call did not come", single, several, missed)
	if single+several <= missed {
		t.Error("most faults did not strike")
	}
}

// play runs a stage's command until it has succeeded with no fault that calls for another run.
func (t *trial) play(st stage, k *kubernetes, s schedule) (outcome, error) {
	command := t.prepare(st)
	enemy := &saboteur{schedule: s, sim: t.sim, counts: map[string]int{}, decoys: t.decoys}
	stop := t.sim.Inject(enemy.decide)
	var err error
	for again := true; again; {
		before := enemy.struck
		enemy.victim, enemy.fragile = t.start(k), false
		err = command(enemy.victim)
		enemy.victim.kill()
		// A run may give up where fault has followed fault, and on a login that is not found.
		struck := enemy.struck - before
		again = enemy.fragile || err != nil && (struck > 1 || struck == 1 && enemy.victim.Cloud == nil)
		time.Sleep(engine.LeaseDuration + 5*time.Second)
		synctest.Wait()
	}
	stop()
	if len(enemy.touched) > 0 {
		err = errors.Join(err, fmt.Errorf("decoys were touched: %v", enemy.touched))
	}
	if st.workers > 0 {
		err = errors.Join(err, t.checkStillThere(k))
	}
	return outcome{enemy.turns, enemy.struck, t.census()}, err
}

func (t *trial) prepare(st stage) (command func(*process) error) {
	if st.workers == 0 {
		inv := t.inventory()
		c, node := t.controllerOf(inv), inv.Machines()[1]
		if port, ok := inv.ports.get(inv.nodeIDs[1].resource()); ok && !t.design.cloud.NoOctavia {
			c.service("web", port)
		}
		c.snapshot(c.claim("origin", "", ""), c.cluster)
		c.claim("data", "", node.ID)
		return (*process).destroyAll
	}
	file := t.file()
	file.Spec.Pools[0].Count, file.Spec.Pools[0].MaxUnavailable, file.Spec.Pools[0].Flavor = st.workers, 2, st.flavor
	t.design.spec(&file.Spec)
	var replace []string
	if st.name == "replace" {
		replace = []string{t.inventory().Machines()[0].Name}
	}
	return func(p *process) error {
		p.options.Replace = replace
		return p.applyAll(file)
	}
}

// checkStillThere finds what was taken from under the cluster, even if something like it was made in its place.
func (t *trial) checkStillThere(k *kubernetes) (err error) {
	servers := must(t.api.Servers.List(t.Context()))
	for name, id := range k.nodes {
		if _, ok := byID(servers, id); !ok {
			err = errors.Join(err, fmt.Errorf("%s was deleted without being evicted", name))
		}
	}
	if _, ok := byID(must(t.api.Credentials.List(t.Context())), k.credential); !ok {
		err = errors.Join(err, errors.New("the credential in use was revoked"))
	}
	return err
}
