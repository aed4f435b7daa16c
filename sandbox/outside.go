package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"kubestead/sandbox/hypervisor"
	"kubestead/sandbox/hypervisor/guest"
	"kubestead/sandbox/mirror"
)

// outsideNamespaces are those of the daemon and of commands.
const outsideNamespaces = unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWNET

// mountOutside gives the sandbox's mount namespace its own /proc, and a resolver that is not the host's.
func mountOutside(d dir) error {
	if os.Getppid() != 1 {
		return errors.New("the daemon runs only under a sandbox's init")
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("keeping mounts from the host: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w", err)
	}
	// systemd-resolved, Avahi and nscd answer on sockets in the file system, which a network namespace does not hide.
	nsswitch, _ := os.ReadFile("/etc/nsswitch.conf") // A host without one gets none.
	for name, content := range map[string][]byte{
		"resolv.conf":   guest.ResolvConf([]netip.Addr{hypervisor.ServiceIPv4}),
		"nsswitch.conf": regexp.MustCompile(`(?m)^hosts:.*$`).ReplaceAll(nsswitch, []byte("hosts: files dns")),
	} {
		if err := os.WriteFile(d.path(name), content, 0o644); err != nil {
			return err
		}
		if err := unix.Mount(d.path(name), "/etc/"+name, "", unix.MS_BIND, ""); err != nil && len(content) > 0 {
			return fmt.Errorf("covering /etc/%s: %w", name, err)
		}
	}
	if err := unix.Mount("tmpfs", "/run/nscd", "tmpfs", unix.MS_RDONLY, ""); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("covering /run/nscd: %w", err)
	}
	return nil
}

// serveInternet starts the mirror, and the DNS that leads to it.
func serveInternet(ctx context.Context, internet *mirror.Mirror) error {
	for _, address := range []netip.Addr{hypervisor.ServiceIPv4, hypervisor.ServiceIPv6} {
		plain, err := net.Listen("tcp", netip.AddrPortFrom(address, 80).String())
		if err != nil {
			return err
		}
		secure, err := net.Listen("tcp", netip.AddrPortFrom(address, 443).String())
		if err != nil {
			return err
		}
		background("the mirror", func() error { return internet.Serve(ctx, plain, secure) })
		socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(address, 53)))
		if err != nil {
			return err
		}
		background("DNS", func() error { return serveDNS(socket, internet.Hosts()) })
	}
	return nil
}

func serveDNS(socket net.PacketConn, hosts []string) error {
	query := make([]byte, 4096)
	for {
		n, client, err := socket.ReadFrom(query)
		if err != nil {
			return err
		}
		if answer, err := answerDNS(query[:n], hosts); err == nil {
			_, _ = socket.WriteTo(answer, client) // The client asks again.
		}
	}
}

// answerDNS gives the service addresses for the hosts, and says of any other name that it does not exist.
func answerDNS(query []byte, hosts []string) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	answer := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	record := dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 300}
	switch {
	case !slices.Contains(hosts, strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))):
		answer.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		answer.Answers = []dnsmessage.Resource{{Header: record, Body: &dnsmessage.AResource{A: hypervisor.ServiceIPv4.As4()}}}
	case question.Type == dnsmessage.TypeAAAA:
		answer.Answers = []dnsmessage.Resource{{Header: record, Body: &dnsmessage.AAAAResource{AAAA: hypervisor.ServiceIPv6.As16()}}}
	}
	return answer.Pack()
}
