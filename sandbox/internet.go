package sandbox

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"kubestead/sandbox/hypervisor"
	"kubestead/sandbox/mirror"
)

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
		ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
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
