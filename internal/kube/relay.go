package kube

import (
	"context"
	"errors"
	"strconv"
	"sync"

	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/host"
)

const (
	// relayPort is among the node ports, which nodes have open to each other, in the band that Kubernetes hands out last.
	relayPort = 30079
	relayDir  = "/var/cache/kubestead"
	relayUnit = "kubestead-relay"
)

// relayServer answers one HTTP request for a member, which is named by its SHA-256.
const relayServer = `read -r _ path _
while read -r header && [ "${#header}" -gt 1 ]; do :; done
sum=${path#/}
case $sum in '' | *[!0-9a-f]*) exit 1 ;; esac
printf 'HTTP/1.0 200 OK\r\n\r\n'
exec cat "` + relayDir + `/$sum"
`

const relayService = `[Unit]
CollectMode=inactive-or-failed
[Service]
User=nobody
StandardInput=socket
StandardError=null
RuntimeMaxSec=30min
ExecStart=/bin/sh ` + relayDir + `/serve
`

const stopRelay = `systemctl stop ` + relayUnit + `.socket 2>/dev/null || true
rm -rf ` + relayDir + ` /run/systemd/system/` + relayUnit + `*`

// relay lets a bundle cross the user's uplink once. The first node that needs a member of it
// (a program or an image) is sent that, and serves it to the others until all have what they need.
type relay struct {
	mu       sync.Mutex
	holdings map[holdingKey]*holding
	// servers start once on each holder. A member that arrives meanwhile waits, or its first fetch would be refused.
	servers map[*Node]*sync.Once
	// These are the nodes that took part, and those that could not fetch from another.
	used, cutOff map[*Node]bool
}

// holdingKey keeps hosts apart from the servers beside them, whose node ports they do not reach.
type holdingKey struct {
	sum     string
	onHosts bool
}

type holding struct {
	// Mutex is held during the upload, which ends when the run is cancelled.
	sync.Mutex
	holder *Link
}

func newRelay() *relay {
	return &relay{holdings: map[holdingKey]*holding{}, servers: map[*Node]*sync.Once{}, used: map[*Node]bool{}, cutOff: map[*Node]bool{}}
}

// deliver runs a script on the node with the member, whole and checked, as its standard input.
func (r *relay) deliver(ctx context.Context, n *Node, name string, member *artifacts.Member, use *host.Script) error {
	l := n.Link.Get()
	r.mark(r.used, n)
	holder, err := r.holderOf(ctx, n, name, member)
	if err != nil {
		return err
	}
	s := new(host.Script).Set("member", relayDir+"/"+member.SHA256).Shell(`exec <"$member"`)
	if holder != l {
		if err := r.fetch(ctx, n, holder, name, member); err != nil {
			return err
		}
		s.Shell(`rm "$member"`)
	}
	_, err = l.Host.Run(ctx, s.Shell(use.String()))
	return err
}

// holderOf makes the node the member's holder, unless it has one.
func (r *relay) holderOf(ctx context.Context, n *Node, name string, member *artifacts.Member) (*Link, error) {
	key := holdingKey{member.SHA256, n.Host != nil}
	r.mu.Lock()
	if r.holdings[key] == nil {
		r.holdings[key] = new(holding)
	}
	if r.servers[n] == nil {
		r.servers[n] = new(sync.Once)
	}
	h, server := r.holdings[key], r.servers[n]
	r.mu.Unlock()

	h.Lock()
	defer h.Unlock()
	if h.holder == nil {
		l := n.Link.Get()
		if err := upload(ctx, l, name, member); err != nil {
			return nil, err
		}
		// If this fails, so does each fetch, and that node is sent its own copy.
		server.Do(func() { _, _ = l.Host.Run(ctx, serveScript(l)) })
		h.holder = l
	}
	return h.holder, nil
}

func (r *relay) fetch(ctx context.Context, n *Node, holder *Link, name string, member *artifacts.Member) error {
	l := n.Link.Get()
	if !r.has(r.cutOff, n) {
		engine.Report(ctx, "fetching %s from %s", name, holder.Machine.Name)
		s := receiving(member).Set("url", "http://"+holder.address(relayPort)+"/"+member.SHA256).Shell(sha256Of).Shell(
			`curl -fsS --globoff --noproxy '*' --connect-timeout 5 --speed-limit 1000 --speed-time 60 -o "$draft" -- "$url"
got=$(sha256_of "$draft")
[ "${got%% *}" = "$sum" ] || { echo "$url did not give the member" >&2; exit 1; }`)
		_, err := l.Host.Run(ctx, s.Shell(received))
		if _, refused := errors.AsType[*host.ExitError](err); !refused {
			return err
		}
		if r.mark(r.cutOff, n) {
			engine.Warn(ctx, "it cannot fetch from %s, so this computer sends it a copy of its own: %v", holder.address(relayPort), err)
		}
	}
	return upload(ctx, l, name, member)
}

func upload(ctx context.Context, l *Link, name string, member *artifacts.Member) error {
	engine.Report(ctx, "sending %s", name)
	// A member that fails its checksum ends early, so the size stands for the sum.
	s := receiving(member).Shell(`cat >"$draft"`).Set("size", strconv.FormatInt(member.Size, 10))
	s.Shell(`[ "$(wc -c <"$draft")" = "$size" ] || { echo "the upload was cut short" >&2; exit 75; }`)
	return l.Host.Feed(ctx, s.Shell(received), member)
}

// receiving starts a script that writes a member to $draft, and received ends it.
func receiving(member *artifacts.Member) *host.Script {
	return new(host.Script).Set("sum", member.SHA256).Shell(`draft="` + relayDir + `/$sum.$$"
trap 'rm -f "$draft"' EXIT
mkdir -p ` + relayDir)
}

const received = `mv "$draft" "` + relayDir + `/$sum"`

// serveScript writes under /run, so that a reboot ends the serving.
func serveScript(l *Link) *host.Script {
	const units = "/run/systemd/system/" + relayUnit
	socket := "[Socket]\nListenStream=" + l.address(relayPort) + "\nAccept=yes\nMaxConnections=1024\nTriggerLimitBurst=0\n"
	s := new(host.Script)
	for _, file := range [][2]string{{relayDir + "/serve", relayServer}, {units + "@.service", relayService}, {units + ".socket", socket}} {
		s.Shell(host.Quote("printf", "%s", file[1]) + " >" + host.Quote(file[0]))
	}
	return s.Command("systemctl", "start", relayUnit+".socket")
}

// mark reports whether the node is new to the set.
func (r *relay) mark(set map[*Node]bool, n *Node) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	was := set[n]
	set[n] = true
	return !was
}

func (r *relay) has(set map[*Node]bool, n *Node) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return set[n]
}

// planRelayEnd follows the last delivery. It also clears what an interrupted run has left.
func (p *planner) planRelayEnd() {
	var stocked []engine.Need
	for _, n := range p.Nodes {
		stocked = append(stocked, p.stocks[n].done)
	}
	delivered := p.g.Do(engine.Step{Needs: stocked}, func(context.Context) error { return nil })
	for _, n := range p.Nodes {
		step := engine.Step{Needs: []engine.Need{delivered, n.Link}}
		if link, seen := n.Link.Peek(); seen && link.State.relaying && n.Joined {
			step.Changes = engine.Changing(engine.Update, "node", n.Name, "remove the copies in "+relayDir)
		}
		p.g.Do(step, func(ctx context.Context) (err error) {
			if l := n.Link.Get(); l.State.relaying || p.relay.has(p.relay.used, n) {
				_, err = l.Host.Run(ctx, new(host.Script).Shell(stopRelay))
			}
			return err
		})
	}
}
