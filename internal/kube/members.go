package kube

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"kubestead/internal/engine"
)

const (
	etcdClientPort = 2379
	etcdPeerPort   = 2380
	etcdCallTime   = 5 * time.Second
	// etcdJoinTime lets a new member copy a large database.
	etcdJoinTime = 10 * time.Minute
	// gateTime lets a member that has just restarted come back, before a gate's no is final.
	gateTime = 90 * time.Second
)

// EtcdMember is one node's etcd, as it sees itself.
type EtcdMember struct {
	Version  string `json:"version"`
	Leader   bool   `json:"leader"`
	Learner  bool   `json:"learner,omitempty"`
	Bytes    int64  `json:"bytes"`
	Revision int64  `json:"revision"`
	// Problems are its alarms, and the lack of a leader.
	Problems []string `json:"problems,omitempty"`
	// Quorate says that it has a leader.
	Quorate bool `json:"-"`
	// Members are all that it knows of, with nothing of their health.
	Members Membership `json:"-"`
}

// Etcd asks a control-plane node's member how it is.
func (l *Link) Etcd(ctx context.Context, a *Authority) (EtcdMember, error) {
	var member EtcdMember
	err := l.callEtcd(ctx, a, l.address(etcdClientPort), func(ctx context.Context, conn *grpc.ClientConn) error {
		s, err := etcdserverpb.NewMaintenanceClient(conn).Status(ctx, &etcdserverpb.StatusRequest{})
		if err != nil {
			return err
		}
		member = EtcdMember{
			Version: s.Version, Leader: s.Leader == s.Header.MemberId, Learner: s.IsLearner, Bytes: s.DbSize,
			Revision: s.Header.Revision, Problems: s.Errors, Quorate: s.Leader != 0,
		}
		if !s.IsLearner {
			member.Members, err = listMembers(ctx, conn, false)
		}
		return err
	})
	return member, err
}

func listMembers(ctx context.Context, conn *grpc.ClientConn, agreed bool) (members Membership, _ error) {
	list, err := etcdserverpb.NewClusterClient(conn).MemberList(ctx, &etcdserverpb.MemberListRequest{Linearizable: agreed})
	for _, m := range list.GetMembers() {
		members = append(members, Member{ID: m.ID, Name: m.Name, PeerURL: m.PeerURLs[0], Learner: m.IsLearner})
	}
	return members, err
}

// callEtcd reaches a member through the node's SSH. etcd refuses a change of
// membership that would risk its quorum, and says yes later, so all errors pass.
func (l *Link) callEtcd(ctx context.Context, a *Authority, address string, call func(context.Context, *grpc.ClientConn) error) error {
	identity, err := clientTLS(&a.etcd, "kubestead")
	if err != nil {
		return err
	}
	conn, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(credentials.NewTLS(identity)),
		grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
			return l.Host.DialContext(ctx, "tcp", address)
		}))
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, etcdCallTime)
	defer cancel()
	if err := call(ctx, conn); err != nil {
		return engine.NotYet("etcd at %s: %s", address, status.Convert(err).Message())
	}
	return nil
}

func peerURL(address netip.Addr) string {
	return "https://" + net.JoinHostPort(address.String(), strconv.Itoa(etcdPeerPort))
}

func (m Member) clientAddress() string {
	address, _, _ := net.SplitHostPort(strings.TrimPrefix(m.PeerURL, "https://"))
	return net.JoinHostPort(address, strconv.Itoa(etcdClientPort))
}

func (m Membership) find(is func(Member) bool) (Member, bool) {
	if at := slices.IndexFunc(m, is); at >= 0 {
		return m[at], true
	}
	return Member{}, false
}

func (m Membership) of(l *Link) (Member, bool) {
	return m.find(func(member Member) bool { return member.PeerURL == peerURL(l.Machine.Addresses[0]) })
}

// onEtcd calls the leader node's member. Steps that use the methods below need p.leader.Link and p.authority.
func (p *planner) onEtcd(ctx context.Context, call func(context.Context, *grpc.ClientConn) error) error {
	leader := p.leader.Link.Get()
	return leader.callEtcd(ctx, p.authority.Get(), leader.address(etcdClientPort), call)
}

// withMembers tries change until it passes, each time on a fresh look at the members and their health.
func (p *planner) withMembers(ctx context.Context, patience time.Duration, change func(context.Context, Membership) error) error {
	return engine.Await(ctx, patience, func(ctx context.Context) error {
		var members Membership
		if err := p.onEtcd(ctx, func(ctx context.Context, conn *grpc.ClientConn) (err error) {
			members, err = listMembers(ctx, conn, true)
			return err
		}); err != nil {
			return err
		}
		var wg sync.WaitGroup
		for i, m := range members {
			wg.Go(func() {
				_ = p.leader.Link.Get().callEtcd(ctx, p.authority.Get(), m.clientAddress(), func(ctx context.Context, conn *grpc.ClientConn) error {
					s, err := etcdserverpb.NewMaintenanceClient(conn).Status(ctx, &etcdserverpb.StatusRequest{})
					members[i].Healthy = s.GetLeader() != 0
					return err
				})
			})
		}
		wg.Wait()
		return change(ctx, members)
	})
}

// passGate waits a while for a gate to open.
func (p *planner) passGate(ctx context.Context, gate func(Membership) error) error {
	return p.withMembers(ctx, gateTime, func(_ context.Context, members Membership) error { return engine.Passing(gate(members)) })
}

func (p *planner) removeMember(ctx context.Context, m Member) error {
	return p.onEtcd(ctx, func(ctx context.Context, conn *grpc.ClientConn) error {
		_, err := etcdserverpb.NewClusterClient(conn).MemberRemove(ctx, &etcdserverpb.MemberRemoveRequest{ID: m.ID})
		return err
	})
}

// enrol makes the node a learner, which has no vote and so cannot cost the
// quorum, unless it is a member. It returns the peers of etcd's manifest.
func (p *planner) enrol(ctx context.Context, l *Link) (peers map[string]string, _ error) {
	url := peerURL(l.Machine.Addresses[0])
	err := p.withMembers(ctx, gateTime, func(ctx context.Context, members Membership) error {
		peers = map[string]string{l.Machine.Name: url}
		for _, m := range members {
			if m.PeerURL != url {
				peers[cmp.Or(m.Name, fmt.Sprintf("%x", m.ID))] = m.PeerURL
			}
		}
		switch own, isMember := members.of(l); {
		case isMember && own.Name != "" && !own.Healthy && !l.State.has(partEtcd):
			// It ran at this address, but not on this disk. A member must never come back without its data.
			return cmp.Or(p.removeMember(ctx, own), engine.NotYet("removed the member that had this address"))
		case isMember:
			return nil
		}
		if err := members.mayAdd(); err != nil {
			return engine.Passing(err)
		}
		return p.onEtcd(ctx, func(ctx context.Context, conn *grpc.ClientConn) error {
			_, err := etcdserverpb.NewClusterClient(conn).MemberAdd(ctx, &etcdserverpb.MemberAddRequest{PeerURLs: []string{url}, IsLearner: true})
			return err
		})
	})
	return peers, err
}

// promote gives the node's member its vote, once it has caught up.
func (p *planner) promote(ctx context.Context, l *Link) error {
	err := p.withMembers(ctx, etcdJoinTime, func(ctx context.Context, members Membership) error {
		own, _ := members.of(l)
		if !own.Learner {
			return nil
		}
		return p.onEtcd(ctx, func(ctx context.Context, conn *grpc.ClientConn) error {
			_, err := etcdserverpb.NewClusterClient(conn).MemberPromote(ctx, &etcdserverpb.MemberPromoteRequest{ID: own.ID})
			return err
		})
	})
	return l.explain(ctx, err, podLog("etcd"))
}

// handOver spares the cluster an election, if the member leads. If it fails, there is one.
func (p *planner) handOver(ctx context.Context, members Membership, from Member) {
	heir, ok := members.find(func(m Member) bool { return m.Healthy && !m.Learner && m.ID != from.ID })
	if ok && from.Healthy {
		_ = p.leader.Link.Get().callEtcd(ctx, p.authority.Get(), from.clientAddress(), func(ctx context.Context, conn *grpc.ClientConn) error {
			_, err := etcdserverpb.NewMaintenanceClient(conn).MoveLeader(ctx, &etcdserverpb.MoveLeaderRequest{TargetID: heir.ID})
			return err
		})
	}
}

// staleness tells the members whose machines are gone. One that still
// answers, or has a Node that is not ours, was joined by other means, and stays.
func (p *planner) staleness(addresses *engine.Value[[][]netip.Addr]) func(Member) bool {
	var names []string
	for _, n := range p.controlPlane {
		names = append(names, n.Name)
	}
	for _, n := range p.Leaving {
		names = append(names, n.Name)
	}
	return func(m Member) bool {
		if m.Name != "" {
			foreign := p.State != nil && p.State.Nodes[m.Name] != nil && !IsOurs(p.State.Nodes[m.Name])
			return !slices.Contains(names, m.Name) && !m.Healthy && !foreign
		}
		known, ok := addresses.Peek()
		return ok && !slices.ContainsFunc(known, func(a []netip.Addr) bool { return peerURL(a[0]) == m.PeerURL })
	}
}

func (p *planner) planStaleMembers() engine.Need {
	addresses := addressesOf(p.controlPlane)
	isStale := p.staleness(addresses)
	step := engine.Step{Name: "remove stale etcd members", Needs: []engine.Need{p.leader.Link, p.authority, addresses}, Waits: true}
	for _, m := range p.Members {
		if isStale(m) {
			step.Changes = append(step.Changes, engine.Changing(engine.Delete, "etcd-member", cmp.Or(m.Name, m.PeerURL), "its machine is gone")...)
		}
	}
	if step.Changes == nil && !slices.ContainsFunc(p.controlPlane, func(n *Node) bool { return !n.Joined }) {
		return nil
	}
	return p.g.Do(step, func(ctx context.Context) error { return p.removeStale(ctx, isStale) })
}

func (p *planner) removeStale(ctx context.Context, isStale func(Member) bool) error {
	return p.withMembers(ctx, apiServerStartTime, func(ctx context.Context, members Membership) error {
		stale, found := members.find(isStale)
		if !found {
			return nil
		}
		if err := members.mayRemove(stale.Name); err != nil {
			return engine.Passing(err)
		}
		return cmp.Or(p.removeMember(ctx, stale), engine.NotYet("removed %s", stale.PeerURL))
	})
}
