package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os/user"
	"strconv"
	"strings"
	"sync"

	"kubestead/api"
	"kubestead/internal/facts"
	"kubestead/internal/host"
)

// access knows how to reach machines over SSH, and closes what it has opened.
type access struct {
	spec api.SSH
	// identities and outside are loaded on first use, since some commands need neither.
	identities func() (*host.Identities, error)
	// outside dials from the user's side of the cloud: from here, or from the jump host.
	outside func() (host.Dialer, error)

	mu   sync.Mutex
	open []*host.Host
}

func newAccess(spec api.SSH) *access {
	a := &access{spec: spec}
	a.identities = sync.OnceValues(func() (*host.Identities, error) {
		identities, err := host.LoadIdentities(spec.PrivateKey)
		if err == nil {
			identities.Prefer(spec.AuthorizedKeys)
		}
		return identities, err
	})
	a.outside = sync.OnceValues(func() (host.Dialer, error) {
		if spec.Access != api.AccessJumpHost {
			return new(net.Dialer).DialContext, nil
		}
		jump, err := a.jumpHost()
		if err != nil {
			return nil, fmt.Errorf("ssh.jumpHost: %w", err)
		}
		return jump.DialContext, nil
	})
	return a
}

func (a *access) jumpHost() (*host.Host, error) {
	login, address, named := strings.Cut(a.spec.JumpHost, "@")
	if !named {
		me, err := user.Current()
		if err != nil {
			return nil, err
		}
		login, address = me.Username, a.spec.JumpHost
	}
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = net.JoinHostPort(strings.Trim(address, "[]"), "22")
	}
	known, err := host.KnownHosts(host.UserFile("known_hosts"), address)
	if err != nil {
		return nil, err
	}
	return a.host(host.Target{Address: address, User: login, HostKeys: known, Dial: new(net.Dialer).DialContext})
}

// machine returns a Host at address that must be one of the given machines. It
// is reached through gateway, or from outside if that is nil.
func (a *access) machine(address netip.Addr, gateway *host.Host, oneOf ...facts.Machine) (*host.Host, error) {
	var pins []string
	for _, m := range oneOf {
		pins = append(pins, m.HostKeys.OneTime, m.HostKeys.Own)
	}
	known, err := host.Pinned(pins...)
	if err != nil {
		return nil, err
	}
	dial, err := a.outside()
	if err != nil {
		return nil, err
	}
	if gateway != nil {
		dial = gateway.DialContext
	}
	return a.host(host.Target{Address: net.JoinHostPort(address.String(), strconv.Itoa(a.spec.Port)), User: a.spec.User, HostKeys: known, Dial: dial})
}

func (a *access) host(target host.Target) (*host.Host, error) {
	identities, err := a.identities()
	if err != nil {
		return nil, err
	}
	target.Signers = identities.Signers
	return a.keep(host.New(target)), nil
}

func (a *access) keep(h *host.Host) *host.Host {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open = append(a.open, h)
	return h
}

func (a *access) close() {
	for _, h := range a.open {
		h.Close()
	}
}

// route is the way to the machines that exist.
type route struct {
	*access
	// gateway is nil where machines are reached from outside.
	gateway *host.Host
	// holder names the gateway's machine, if that is known.
	holder string
}

// findRoute tries each entrance in turn. silent names a holder that did not answer.
func (a *access) findRoute(ctx context.Context, entrances []facts.Entrance, machines []facts.Machine) (_ *route, silent string, _ error) {
	if a.spec.Access != api.AccessFloatingIP {
		return &route{access: a}, "", nil
	}
	var failure error
	for _, entrance := range entrances {
		var holders []facts.Machine
		for _, m := range machines {
			if m.Down == "" && (m.Name == entrance.Machine || entrance.Machine == "" && m.Pool == api.ControlPlanePool) {
				holders = append(holders, m)
			}
		}
		if len(holders) == 0 {
			continue
		}
		gateway, err := a.machine(entrance.Address, nil, holders...)
		if err == nil {
			err = gateway.Connect(ctx)
		}
		if err == nil {
			return &route{a, gateway, entrance.Machine}, silent, nil
		}
		failure, silent = cmp.Or(failure, err), cmp.Or(silent, entrance.Machine)
		if isDistrust(err) {
			break
		}
	}
	return nil, silent, cmp.Or(failure, errors.New("the SSH floating IP leads to no running control-plane node; `kubestead apply` repairs that"))
}

func (r *route) to(m facts.Machine) (*host.Host, error) {
	switch {
	case m.Down != "":
		return nil, fmt.Errorf("its server is %s", m.Down)
	case m.Name == r.holder:
		return r.gateway, nil
	case len(m.Addresses) == 0:
		return nil, errors.New("its server has no port")
	}
	return r.machine(m.Addresses[0], r.gateway, m)
}

// isDistrust tells a machine that refuses us, or that we refuse, from one that is merely away.
func isDistrust(err error) bool {
	return errors.Is(err, host.ErrHostKey) || errors.Is(err, host.ErrLogin)
}

// userDial is how the user reaches the endpoint: nil for directly, else through
// the jump host, where nothing but that leads to a private address.
func (a *access) userDial(spec *api.Spec) (host.Dialer, error) {
	private := spec.OpenStack.ExternalNetwork == "" && !spec.API.FloatingIP.IsValid() && spec.API.Hostname == ""
	if a.spec.Access == api.AccessJumpHost && private {
		return a.outside()
	}
	return nil, nil
}
