package kube

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/kubeclient"
)

// endpointTime counts from when an API server is ready and the balancer exists.
const endpointTime = 2 * time.Minute

// planEndpoint yields a client once the nodes can reach the API through its endpoint.
func (p *planner) planEndpoint(served engine.Need) *engine.Value[*kubeclient.Client] {
	needs := []engine.Need{served, p.API, p.Balanced, p.Reachable, p.leader.Link, p.authority}
	return p.g.Add(engine.Step{Name: "wait for the endpoint", Needs: needs, Waits: true}, func(ctx context.Context) (*kubeclient.Client, error) {
		address := p.API.Get().ForNodes()
		client, err := p.authority.Get().Client(address, p.leader.Link.Get().Host.DialContext)
		if err != nil {
			return nil, err
		}
		if err := engine.Await(ctx, endpointTime, client.Ready); err != nil {
			err = fmt.Errorf("%s does not reach the API at %s: %w\n  %s", p.leader.Name, address, err, p.endpointRemedy())
			return nil, p.leader.explain(ctx, err, unitLog("keepalived"))
		}
		return client, nil
	})
}

func (p *planner) endpointRemedy() string {
	switch p.spec.API.LoadBalancer {
	case api.BalancerExternal:
		return fmt.Sprintf("Your balancer does not forward: it must pass TCP to port %d of the control plane, as `kubestead plan` lists. Then run apply again.", p.spec.API.BackendPort)
	case api.BalancerVIP:
		return "keepalived holds that address: see `journalctl -u keepalived` on the control plane."
	}
	return "Octavia holds that address: see `openstack loadbalancer status show`."
}

// planLeaderClient yields a client of the leader's own API server, which needs no balancer.
func (p *planner) planLeaderClient(served engine.Need) *engine.Value[*kubeclient.Client] {
	return p.g.Add(engine.Step{Needs: []engine.Need{served, p.leader.Link, p.authority}}, func(context.Context) (*kubeclient.Client, error) {
		return p.leader.Link.Get().LocalAPI(p.authority.Get(), p.spec.API.BackendPort)
	})
}

// CheckVacant fails if a server that is not this cluster's already answers at
// address. ours is nil for a cluster that has no CA yet.
func CheckVacant(ctx context.Context, address string, ours *Authority, dial kubeclient.Dialer) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	conn, err := dial(ctx, "tcp", address)
	if err != nil {
		return nil // nothing is there, which is what is hoped for
	}
	defer conn.Close()
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.ServerName, _, _ = net.SplitHostPort(address)
	if ours != nil {
		config.RootCAs.AddCert(ours.kubernetes.Leaf)
	}
	refused, answered := errors.AsType[*tls.CertificateVerificationError](tls.Client(conn, config).HandshakeContext(ctx))
	if !answered || ours != nil && refused.UnverifiedCertificates[0].CheckSignatureFrom(ours.kubernetes.Leaf) == nil {
		return nil
	}
	return fmt.Errorf("%s already answers, with a certificate from %q that is not this cluster's; kubestead never adopts or shadows a running cluster",
		address, refused.UnverifiedCertificates[0].Issuer.CommonName)
}
