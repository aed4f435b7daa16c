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
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"kubestead/internal/engine"
	"kubestead/internal/host"
)

const (
	etcdClientPort = 2379
	etcdPeerPort   = 2380
	etcdCallTime   = 5 * time.Second
	// etcdJoinTime lets a new member copy a large database.
	etcdJoinTime = 10 * time.Minute
)

// EtcdMember is one node's etcd, as it sees itself.
type EtcdMember struct {
	Version string `json:"version"`
	Leader  bool   `json:"leader"`
	Learner bool   `json:"learner,omitempty"`
	Bytes   int64  `json:"bytes"`
	// Members counts all that this one knows of.
	Members int `json:"members"`
	// Problems are its alarms, and the lack of a leader.
	Problems []string `json:"problems,omitempty"`
}

// Etcd asks a control-plane node's member how it is.
func (l *Link) Etcd(ctx context.Context, a *Authority) (EtcdMember, error) {
	var member EtcdMember
	err := l.callEtcd(ctx, a, func(ctx context.Context, conn *grpc.ClientConn) error {
		s, err := etcdserverpb.NewMaintenanceClient(conn).Status(ctx, &etcdserverpb.StatusRequest{})
		if err != nil {
			return err
		}
		member = EtcdMember{Version: s.Version, Leader: s.Leader == s.Header.MemberId, Learner: s.IsLearner, Bytes: s.DbSize, Problems: s.Errors}
		if !s.IsLearner {
			list, err := etcdserverpb.NewClusterClient(conn).MemberList(ctx, &etcdserverpb.MemberListRequest{})
			member.Members = len(list.GetMembers())
			return err
		}
		return nil
	})
	return member, err
}

// callEtcd reaches the node's own member through SSH. etcd refuses a change of
// membership that would risk its quorum, and says yes later, so all errors pass.
func (l *Link) callEtcd(ctx context.Context, a *Authority, call func(context.Context, *grpc.ClientConn) error) error {
	identity, err := clientTLS(&a.etcd, "kubestead")
	if err != nil {
		return err
	}
	conn, err := grpc.NewClient("passthrough:///"+l.address(etcdClientPort),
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
		return engine.NotYet("etcd on %s: %s", l.Machine.Name, status.Convert(err).Message())
	}
	return nil
}

func peerURL(address netip.Addr) string {
	return "https://" + net.JoinHostPort(address.String(), strconv.Itoa(etcdPeerPort))
}

// foundEtcdPart starts the whole first membership at once, with no joining.
func (p *planner) foundEtcdPart(after ...engine.Need) part {
	addresses := addressesOf(p.founders)
	pt := p.etcdPart(func(context.Context, *Link) (map[string]string, string, error) {
		peers := map[string]string{}
		for i, founder := range p.founders {
			peers[founder.Name] = peerURL(addresses.Get()[i][0])
		}
		return peers, "new", nil
	}, append(after, addresses)...)
	// Until the founders are recorded, a run with another count may find this one's manifest.
	pt.again = p.Record.CA == ""
	return pt
}

// joinEtcdPart adds the node as a learner, which has no vote and so cannot cost the quorum.
func (p *planner) joinEtcdPart(after ...engine.Need) part {
	return p.etcdPart(func(ctx context.Context, l *Link) (map[string]string, string, error) {
		peers := map[string]string{}
		err := p.changeMembers(ctx, l, func(ctx context.Context, cluster etcdserverpb.ClusterClient, members []*etcdserverpb.Member, own *etcdserverpb.Member) error {
			url := peerURL(l.Machine.Addresses[0])
			if own == nil {
				if _, err := cluster.MemberAdd(ctx, &etcdserverpb.MemberAddRequest{PeerURLs: []string{url}, IsLearner: true}); err != nil {
					return err
				}
			}
			for _, m := range members {
				if m != own { // one that has never started has no name
					peers[cmp.Or(m.Name, fmt.Sprintf("%x", m.ID))] = m.PeerURLs[0]
				}
			}
			peers[l.Machine.Name] = url
			return nil
		})
		return peers, "existing", err
	}, append(after, p.leader.Link)...)
}

// promote gives the node's member its vote, once it has caught up.
func (p *planner) promote(ctx context.Context, l *Link) error {
	err := p.changeMembers(ctx, l, func(ctx context.Context, cluster etcdserverpb.ClusterClient, _ []*etcdserverpb.Member, own *etcdserverpb.Member) (err error) {
		if own.GetIsLearner() {
			_, err = cluster.MemberPromote(ctx, &etcdserverpb.MemberPromoteRequest{ID: own.ID})
		}
		return err
	})
	return l.explain(ctx, err, podLog("etcd"))
}

// membersChange is given all members, and the node's own if it is one.
type membersChange func(_ context.Context, _ etcdserverpb.ClusterClient, members []*etcdserverpb.Member, own *etcdserverpb.Member) error

// changeMembers looks at the members afresh before each try.
func (p *planner) changeMembers(ctx context.Context, l *Link, change membersChange) error {
	return engine.Await(ctx, etcdJoinTime, func(ctx context.Context) error {
		return p.leader.Link.Get().callEtcd(ctx, p.authority.Get(), func(ctx context.Context, conn *grpc.ClientConn) error {
			cluster := etcdserverpb.NewClusterClient(conn)
			list, err := cluster.MemberList(ctx, &etcdserverpb.MemberListRequest{Linearizable: true})
			if err != nil {
				return err
			}
			var own *etcdserverpb.Member
			for _, m := range list.Members {
				if slices.Contains(m.PeerURLs, peerURL(l.Machine.Addresses[0])) {
					own = m
				}
			}
			return change(ctx, cluster, list.Members, own)
		})
	})
}

// etcdPart signs the node's certificates and writes etcd's manifest, for the
// peers and the state that membership gives.
func (p *planner) etcdPart(membership func(context.Context, *Link) (peers map[string]string, state string, _ error), after ...engine.Need) part {
	return part{name: partEtcd, after: append(after, p.API, p.authority), script: func(ctx context.Context, l *Link) (*host.Script, error) {
		peers, state, err := membership(ctx, l)
		if err != nil {
			return nil, err
		}
		var initial []string
		for _, peer := range sortedArguments(peers) {
			initial = append(initial, peer.Name+"="+peer.Value)
		}
		config := p.kubeadmConfig(l, argument{"initial-cluster", strings.Join(initial, ",")}, argument{"initial-cluster-state", state})
		const file = "/etc/kubestead/kubeadm-etcd.yaml"
		return runPhases(new(host.Script), file, config, "certs all", "etcd local").Command("rm", file), nil
	}}
}
