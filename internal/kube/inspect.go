package kube

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net"
	"strconv"
	"strings"
	"time"

	"kubestead/internal/facts"
	"kubestead/internal/host"
	"kubestead/internal/kubeclient"
)

// Link is a verified connection to a machine, and what was found there.
type Link struct {
	Machine facts.Machine
	Host    *host.Host
	State   NodeState
}

// NodeState is what one look at a machine tells.
type NodeState struct {
	System host.System
	// CA is the fingerprint of the cluster's CA, if the machine has it.
	CA string
	// Certificates says when each one on the machine expires, by file.
	Certificates map[string]time.Time
	// AuthorizedKeys are the login user's.
	AuthorizedKeys []string
	// Full names a directory of the cluster's whose disk has no room left, if there is one.
	Full string

	// seen is when, by this computer's clock.
	seen     time.Time
	etcdData bool
	// relaying says that it still has members of a bundle.
	relaying bool
	// applied has the digest of the settings that each part was last made from.
	applied map[string]string
	active  map[string]bool
	// commands has those of systemCommands that exist.
	commands map[string]bool
}

const (
	stampDir = "/etc/kubestead/applied"
	// fullBelow, in bytes, is the size of a segment of etcd's log. With less room than that, it stops at the next.
	fullBelow = "64000000"
)

var (
	watchedUnits   = []string{"containerd", "kubelet", "keepalived"}
	systemCommands = []string{"iptables", "curl", "tar", "keepalived"}
)

// Inspect looks at a machine in one round trip, and changes nothing.
func Inspect(ctx context.Context, machine facts.Machine, h *host.Host) (*Link, error) {
	questions := host.SystemQuestions()
	questions["applied"] = `(cd ` + stampDir + ` && grep -H . *)`
	questions["etcd data"] = `ls ` + etcdDir + `/*/snap/db`
	questions["full"] = `stat -fc '%a %S %n' /var/lib ` + etcdDir + ` /var/lib/containerd | awk '$1 * $2 < ` + fullBelow + ` { print $3; exit }'`
	questions["relaying"] = `ls -d ` + relayDir
	questions["active"] = `systemctl is-active ` + host.Quote(watchedUnits...)
	questions["commands"] = `for c in ` + host.Quote(systemCommands...) + `; do command -v "$c" >/dev/null && echo "$c"; done`
	questions["authorized keys"] = `grep '^[^#]' "` + authorizedKeysPath + `"`
	// The kubelet's file holds its key too, which stays where it is.
	questions["certificates"] = `awk 'FNR == 1 { print "file " FILENAME } /BEGIN CERTIFICATE/, /END CERTIFICATE/' ` +
		`/dev/null $(ls ` + pkiDir + `/*.crt ` + pkiDir + `/etcd/*.crt ` + KubeletCertificate + `)`
	answers, err := h.Ask(ctx, questions)
	if err != nil {
		return nil, err
	}
	state, err := parseNodeState(answers, time.Now())
	return &Link{Machine: machine, Host: h, State: state}, err
}

func parseNodeState(answers map[string]string, now time.Time) (NodeState, error) {
	system, err := host.ParseSystem(answers, now)
	s := NodeState{
		System: system, seen: now, etcdData: answers["etcd data"] != "", relaying: answers["relaying"] != "", Full: answers["full"],
		Certificates: map[string]time.Time{}, applied: map[string]string{}, active: map[string]bool{}, commands: map[string]bool{},
	}
	for line := range strings.FieldsSeq(answers["applied"]) {
		part, digest, _ := strings.Cut(line, ":")
		s.applied[part] = digest
	}
	for i, state := range strings.Fields(answers["active"]) {
		s.active[watchedUnits[i]] = state == "active"
	}
	for command := range strings.FieldsSeq(answers["commands"]) {
		s.commands[command] = true
	}
	for line := range strings.Lines(answers["authorized keys"]) {
		s.AuthorizedKeys = append(s.AuthorizedKeys, strings.TrimSpace(line))
	}
	for section := range strings.SplitSeq("\n"+answers["certificates"], "\nfile ") {
		file, content, _ := strings.Cut(section, "\n")
		block, _ := pem.Decode([]byte(content))
		if block == nil {
			continue
		}
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			s.Certificates[file] = certificate.NotAfter
			if file == caFile {
				s.CA = fingerprint(certificate)
			}
		}
	}
	return s, err
}

// address is the node's own, with a port.
func (l *Link) address(port int) string {
	return net.JoinHostPort(l.Machine.Addresses[0].String(), strconv.Itoa(port))
}

// LocalAPI reaches a control-plane node's own API server, through SSH.
func (l *Link) LocalAPI(a *Authority, backendPort int) (*kubeclient.Client, error) {
	return a.Client(l.address(backendPort), l.Host.DialContext)
}

// reaches fails unless the node can open a TCP connection to address.
func (l *Link) reaches(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	conn, err := l.Host.DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	_ = conn.Close()
	return nil
}
