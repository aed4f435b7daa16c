// Package balancer is a load balancer's data plane: it spreads TCP connections over healthy members.
package balancer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"sync"
	"time"
)

// Config is one balancer.
type Config struct {
	// Transparent balancers rewrite packets as OVN does, so members see the client's address and nothing times out.
	// The others are proxies, as an amphora is.
	Transparent bool
	VIP         netip.Addr
	// Source is the address from which it checks members and, as a proxy, connects to them.
	Source    netip.Addr
	Listeners []Listener
}

// Listener is one port of the VIP.
type Listener struct {
	Port uint16
	// Allowed are the clients that it answers; none means all.
	Allowed []netip.Prefix
	// IdleTimeout ends a proxied connection on which nothing moves, and ConnectTimeout an attempt to reach a member.
	IdleTimeout, ConnectTimeout time.Duration
	Members                     []Member
	// Monitor is nil when members are never checked, and so always used.
	Monitor *Monitor
}

// Member is a backend.
type Member struct {
	Address, MonitorAddress netip.AddrPort
}

// Network is the network namespace in which a balancer lives.
type Network interface {
	Do(func() error) error
	Dial(ctx context.Context, from netip.Addr, to netip.AddrPort) (*net.TCPConn, error)
	LoadRules(string) error
}

// Balancer is a running balancer. Its connections outlive a change of configuration.
type Balancer struct {
	network Network
	report  func(error)
	ctx     context.Context
	stop    context.CancelFunc

	mu      sync.Mutex
	config  Config
	sockets map[uint16]net.Listener
	checks  map[check]*health
	turn    map[uint16]int
}

// New returns a balancer with no listeners. Errors that no call can return go to report.
func New(network Network, report func(error)) *Balancer {
	ctx, stop := context.WithCancel(context.Background())
	return &Balancer{
		network: network, report: report, ctx: ctx, stop: stop,
		sockets: map[uint16]net.Listener{}, checks: map[check]*health{}, turn: map[uint16]int{},
	}
}

// Close ends the balancer's checks and connections.
func (b *Balancer) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stop()
	for _, socket := range b.sockets {
		socket.Close()
	}
}

// Configure brings the balancer to the configuration.
func (b *Balancer) Configure(config Config) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if reflect.DeepEqual(config, b.config) {
		return nil
	}
	b.config = config
	b.syncChecks()
	err := errors.Join(b.loadRules(), b.syncSockets())
	if err != nil {
		b.config = Config{} // So that the next call tries again.
	}
	return err
}

func (b *Balancer) loadRules() error {
	return b.network.LoadRules(rules(b.config, b.healthy))
}

func (b *Balancer) syncSockets() error {
	for port, socket := range b.sockets {
		if _, ok := b.listener(port); !ok {
			socket.Close()
			delete(b.sockets, port)
		}
	}
	for _, l := range b.config.Listeners {
		if b.config.Transparent || b.sockets[l.Port] != nil {
			continue
		}
		err := b.network.Do(func() error {
			socket, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(b.config.VIP, l.Port)))
			if err == nil {
				b.sockets[l.Port] = socket
				go b.accept(socket, l.Port)
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("listener on port %d: %w", l.Port, err)
		}
	}
	return nil
}

func (b *Balancer) listener(port uint16) (Listener, bool) {
	i := slices.IndexFunc(b.config.Listeners, func(l Listener) bool { return l.Port == port })
	if i < 0 {
		return Listener{}, false
	}
	return b.config.Listeners[i], true
}

// healthy returns the members that take new connections.
func (b *Balancer) healthy(l Listener) (members []netip.AddrPort) {
	for _, m := range l.Members {
		if l.Monitor == nil || b.checks[check{*l.Monitor, m.MonitorAddress}].up {
			members = append(members, m.Address)
		}
	}
	return members
}
