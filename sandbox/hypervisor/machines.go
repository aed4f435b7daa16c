package hypervisor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"kubestead/sandbox/hypervisor/guest"
	"kubestead/sandbox/images"
)

// machine is a server that has been booted at least once.
type machine struct {
	*guest.Guest
	server server
	// start is the request that it was last powered on for.
	start string
	// powerOff is nil while it is off.
	powerOff context.CancelFunc
	// halted means that it went off by itself. It stays off until the cloud has stopped and started it.
	halted bool
}

// halt is a guest's own shutdown.
type halt struct {
	boot    context.Context
	machine *machine
	reboot  bool
}

// inTurn runs f in the background, after all that was queued for the same server.
func (h *Hypervisor) inTurn(serverID string, f func()) {
	previous, done := h.lastJob[serverID], make(chan struct{})
	h.lastJob[serverID] = done
	h.jobs.Go(func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		f()
	})
}

// retire cuts the power of the machines that should be off, and deletes those whose server is gone or rebuilt.
func (h *Hypervisor) retire(ctx context.Context, cloud *Cloud, servers []server) error {
	var errs []error
	for id, m := range h.machines {
		s, exists := find(servers, id)
		keep := exists && bytes.Equal(s.Image, m.server.Image)
		off := !keep || !s.poweredOn()
		if !off && (s.Updated != m.server.Updated || s.Status != m.server.Status || s.HostID != m.server.HostID) {
			// A whole power cycle may have fallen between two rounds, and Nova's time counts only seconds.
			start, err := cloud.lastStart(ctx, s)
			if err != nil {
				errs = append(errs, err)
				continue
			}
			off = start != m.start
		}
		if off {
			errs = append(errs, h.cutPower(m))
			m.halted = false
		}
		h.mu.Lock()
		if keep {
			m.server = s
		} else {
			delete(h.machines, id)
			h.inTurn(id, func() { report("deleting "+m.server.Name, m.Delete()) })
		}
		h.mu.Unlock()
	}
	return errors.Join(errs...)
}

// cutPower pulls the cables first: a machine that loses power says no goodbyes.
func (h *Hypervisor) cutPower(m *machine) error {
	if m.powerOff == nil {
		return nil
	}
	slog.Info("power off", "server", m.server.Name)
	err := h.fabric.Remove(serverNode(m.server.ID))
	m.powerOff()
	m.powerOff = nil
	return err
}

func (h *Hypervisor) boot(ctx context.Context, cloud *Cloud, s server) error {
	m := h.machines[s.ID]
	if m == nil {
		disk, err := h.diskFor(ctx, cloud, s)
		if err != nil {
			return err
		}
		m = &machine{Guest: h.site.New(disk), server: s}
		h.mu.Lock()
		h.machines[s.ID] = m
		h.mu.Unlock()
	}
	network := h.fabric.Namespace(serverNode(s.ID))
	if m.powerOff != nil || network == nil {
		return nil
	}
	var err error
	if m.start, err = cloud.lastStart(ctx, s); err != nil {
		return err
	}
	slog.Info("power on", "server", s.Name, "console", m.ConsoleLog())
	ctx, m.powerOff = context.WithCancel(ctx)
	h.inTurn(s.ID, func() {
		reboot, err := m.Run(ctx, network.Do)
		report("running "+s.Name, err)
		select {
		case h.halts <- halt{ctx, m, reboot}:
		case <-ctx.Done():
		}
	})
	return nil
}

func (h *Hypervisor) diskFor(ctx context.Context, cloud *Cloud, s server) (guest.Disk, error) {
	name, err := cloud.imageName(ctx, s)
	if err != nil {
		return guest.Disk{}, err
	}
	image, ok := h.images.Image(name)
	if !ok { // Another cloud's images are only names to us.
		image, _ = h.images.Image(images.Bare)
	}
	keys, err := cloud.publicKeys(ctx, s)
	return guest.Disk{
		Layers: image.Layers, Seed: image.Seed, UserData: s.UserData,
		MetaData: guest.MetaData{
			UUID: s.ID, Name: s.Name, Hostname: cmp.Or(s.Hostname, s.Name), AvailabilityZone: s.Zone,
			ProjectID: s.ProjectID, Meta: s.Metadata, PublicKeys: keys,
		},
	}, err
}

// Guest returns the guest of the server with this name or ID.
func (h *Hypervisor) Guest(name string) (*guest.Guest, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var found []*guest.Guest
	var all []string
	for id, m := range h.machines {
		all = append(all, m.server.Name)
		if id == name || m.server.Name == name {
			found = append(found, m.Guest)
		}
	}
	switch len(found) {
	case 0:
		slices.Sort(all)
		return nil, fmt.Errorf("no server called %q has booted; those that have: %s", name, cmp.Or(strings.Join(all, ", "), "none"))
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("%d servers are called %q; give the ID of one", len(found), name)
}

func report(doing string, err error) {
	if err != nil {
		slog.Error(doing, "error", err)
	}
}
