package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/host"
)

const rerouteTime = time.Minute

// access knows how to reach machines over SSH, and closes what it has opened.
type access struct {
	spec api.SSH
	// identities and outside are loaded on first use, since some commands need neither.
	identities func() (*host.Identities, error)
	// outside dials from the user's side of the cloud: from here, or from the jump host.
	outside func() (host.Dialer, error)

	directory *host.Directory
	// login is what the logins to all existing machines share.
	login host.Login

	mu sync.Mutex
	// open are the connections to servers, and hosts those to existing machines.
	open  []*host.Host
	hosts map[api.Host]*host.Host
}

func newAccess(ctx context.Context, cluster *api.Spec) *access {
	spec := cluster.SSH
	a := &access{spec: spec, directory: &host.Directory{KeyFile: spec.PrivateKey}, hosts: map[api.Host]*host.Host{}}
	a.login = host.Login{User: spec.User, Port: spec.Port, Jump: spec.JumpHost}
	// In a cluster of servers the default user and port are the servers', and must not override ~/.ssh/config for its hosts.
	if !cluster.OnHosts() {
		var defaults api.Cluster
		defaults.Default()
		if spec.User == defaults.Spec.SSH.User {
			a.login.User = ""
		}
		if spec.Port == defaults.Spec.SSH.Port {
			a.login.Port = 0
		}
	}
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
		return a.directory.Jump(ctx, spec.JumpHost)
	})
	return a
}

// existing returns the one connection to a host, which lasts through all rounds.
func (a *access) existing(ctx context.Context, entry api.Host) (*host.Host, error) {
	a.mu.Lock()
	h := a.hosts[entry]
	a.mu.Unlock()
	if h != nil {
		return h, nil
	}
	login := a.login
	login.Name, login.HostKey = entry.Address, entry.HostKey
	h, err := a.directory.Reach(ctx, login)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hosts[entry] = h
	return h, nil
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
	identities, err := a.identities()
	if err != nil {
		return nil, err
	}
	return a.keep(host.New(host.Target{
		Address: net.JoinHostPort(address.String(), strconv.Itoa(a.spec.Port)), User: a.spec.User, Signers: identities.Signers, HostKeys: known, Dial: dial,
	})), nil
}

func (a *access) keep(h *host.Host) *host.Host {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open = append(a.open, h)
	return h
}

// closeServers ends the connections of the last look, since their gateway may have changed.
func (a *access) closeServers() {
	for _, h := range a.open {
		h.Close()
	}
	a.open = nil
}

func (a *access) close() {
	a.closeServers()
	for _, h := range a.hosts {
		h.Close()
	}
	a.directory.Close()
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
		var holders, others []facts.Machine
		for _, m := range machines {
			switch {
			case m.Down != "":
			case m.Name == entrance.Machine || entrance.Machine == "" && m.Pool == api.ControlPlanePool:
				holders = append(holders, m)
			case m.Pool == api.ControlPlanePool:
				others = append(others, m)
			}
		}
		if len(holders) == 0 {
			continue
		}
		gateway, err := a.enter(ctx, entrance.Address, holders, others)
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

// enter connects to one of an address's holders. Routers follow a floating IP some
// seconds after the API has moved it, so it waits while one of the others answers there.
func (a *access) enter(ctx context.Context, address netip.Addr, holders, others []facts.Machine) (gateway *host.Host, _ error) {
	connect := func(oneOf []facts.Machine) (*host.Host, error) {
		h, err := a.machine(address, nil, oneOf...)
		if err != nil {
			return nil, err
		}
		return h, h.Connect(ctx)
	}
	err := engine.Await(ctx, rerouteTime, func(context.Context) (err error) {
		if gateway, err = connect(holders); errors.Is(err, host.ErrHostKey) && len(others) > 0 {
			if _, stranger := connect(slices.Concat(holders, others)); !errors.Is(stranger, host.ErrHostKey) {
				return engine.NotYet("%s still leads to the node that had it before", address)
			}
		}
		return engine.Final(err)
	})
	return gateway, err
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
	private := (spec.OpenStack.ExternalNetwork == "" || spec.OnHosts()) && !spec.API.FloatingIP.IsValid() && spec.API.Hostname == ""
	if a.spec.Access == api.AccessJumpHost && private {
		return a.outside()
	}
	return nil, nil
}
