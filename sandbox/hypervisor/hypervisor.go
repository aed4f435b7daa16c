// Package hypervisor makes a cloud's servers, networks and balancers real on this machine.
//
// It is only a client of the OpenStack APIs. Each round it reads an inventory (cloud.go); if that has changed, it
// works out a layout from it (layout*.go, pure) and hands the parts to the packages fabric, guest and balancer.
package hypervisor

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"sync"
	"time"

	"kubestead/sandbox/hypervisor/balancer"
	"kubestead/sandbox/hypervisor/fabric"
	"kubestead/sandbox/hypervisor/guest"
	"kubestead/sandbox/images"
)

// The outside's own addresses, on which its services listen. Any guest with a way out reaches them.
var (
	ServiceIPv4 = netip.MustParseAddr("198.18.0.1")
	ServiceIPv6 = netip.MustParseAddr("2001:2::1")
)

// The least time between two rounds, and between two when nothing is going on.
const (
	busyPause = 100 * time.Millisecond
	idlePause = 3 * time.Second
)

// Hypervisor serves one project.
type Hypervisor struct {
	site      guest.Site
	images    *images.Set
	fabric    *fabric.Fabric
	balancers map[string]*balancer.Balancer
	nudges    chan struct{}
	halts     chan halt
	jobs      sync.WaitGroup
	lastJob   map[string]chan struct{}

	// mu is held to change machines and their servers, and to read them outside follow.
	mu       sync.Mutex
	machines map[string]*machine
}

// New turns the caller's network namespace, which must be a new one, into the outside.
func New(site guest.Site, set *images.Set) (*Hypervisor, error) {
	f, err := fabric.New(ServiceIPv4, ServiceIPv6)
	if err != nil {
		return nil, err
	}
	return &Hypervisor{
		site: site, images: set, fabric: f, balancers: map[string]*balancer.Balancer{},
		nudges: make(chan struct{}, 1), halts: make(chan halt),
		lastJob: map[string]chan struct{}{}, machines: map[string]*machine{},
	}, site.Cgroup.CreateParent()
}

// Nudge says that the cloud may have changed, which brings the next round forward.
func (h *Hypervisor) Nudge() {
	select {
	case h.nudges <- struct{}{}:
	default:
	}
}

// Start makes real what the cloud holds now, and then follows it until ctx ends, logging failures and trying again.
func (h *Hypervisor) Start(ctx context.Context, cloud *Cloud) error {
	inv, err := cloud.observe(ctx)
	if err != nil {
		return fmt.Errorf("reading the cloud: %w", err)
	}
	report("following the cloud", h.reconcile(ctx, cloud, inv))
	h.jobs.Go(func() { h.follow(ctx, cloud) })
	return nil
}

// Wait returns when all guests are off, after the end of Start's context.
func (h *Hypervisor) Wait() { h.jobs.Wait() }

func (h *Hypervisor) follow(ctx context.Context, cloud *Cloud) {
	var applied *inventory
	var lastFailure string
	for ctx.Err() == nil {
		start := time.Now()
		inv, err := cloud.observe(ctx)
		// A slow cloud is asked less often: it may be sharing our processors.
		rest := max(busyPause, time.Since(start))
		if err == nil && !reflect.DeepEqual(inv, applied) {
			applied = inv
			if err = h.reconcile(ctx, cloud, inv); err != nil {
				applied = nil
			}
		}
		if failure := fmt.Sprint(err); failure != lastFailure && ctx.Err() == nil {
			lastFailure = failure
			report("following the cloud", err)
		}

		pause := max(idlePause, 10*rest)
		if err != nil || inv.settling() {
			pause = 2 * rest
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		case <-h.nudges:
			time.Sleep(rest) // Changes come in bursts.
		case halt := <-h.halts:
			if halt.boot.Err() == nil {
				report("after a shutdown", h.cutPower(halt.machine))
				halt.machine.halted, applied = !halt.reboot, nil
			}
		}
	}
}

func (h *Hypervisor) reconcile(ctx context.Context, cloud *Cloud, inv *inventory) error {
	errs := []error{h.retire(ctx, cloud, inv.Servers)}
	want := layOut(inv)
	for id, m := range h.machines {
		if m.halted {
			delete(want.topology, serverNode(id))
		}
	}
	for node, b := range h.balancers {
		if _, wanted := want.balancers[node]; !wanted {
			b.Close()
			delete(h.balancers, node)
		}
	}
	errs = append(errs, h.fabric.Apply(want.topology))
	for _, s := range inv.Servers {
		if !s.poweredOn() {
			continue
		}
		if err := h.boot(ctx, cloud, s); err != nil {
			errs = append(errs, fmt.Errorf("booting %s: %w", s.Name, err))
		}
	}
	for id, m := range h.machines {
		errs = append(errs, m.SetVolumes(inv.dataVolumes(id)))
	}
	errs = append(errs, h.site.DiscardVolumes(idsOf(inv.Volumes)))
	for node, config := range want.balancers {
		network := h.fabric.Namespace(node)
		if network == nil {
			continue // Apply has said why.
		}
		if h.balancers[node] == nil {
			h.balancers[node] = balancer.New(network, func(err error) { report(node, err) })
		}
		errs = append(errs, h.balancers[node].Configure(config))
	}
	return errors.Join(errs...)
}
