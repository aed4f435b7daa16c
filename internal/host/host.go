// Package host works on one machine over SSH: it runs scripts as root, writes
// files and probes the system. It is handed its dialer and its known keys.
package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"kubestead/internal/engine"
)

// Dialer opens a TCP connection, directly or through another Host.
type Dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// Target says how to log in to a machine, and how to know that it is the one.
type Target struct {
	// Address is a host and port.
	Address  string
	User     string
	Signers  []ssh.Signer
	HostKeys Verifier
	Dial     Dialer
}

// Host is a machine that is connected to on first use, and again after a
// connection has broken. Its errors are Passing where the network is at fault.
type Host struct {
	target Target

	mu     sync.Mutex
	client *ssh.Client
}

// ErrLogin says that the machine took none of our keys.
var ErrLogin = errors.New("no SSH key was accepted")

const (
	dialTimeout      = 5 * time.Second
	handshakeTimeout = 15 * time.Second
	// A peer that is powered off closes nothing, so silence has to end the connection.
	keepAliveEvery   = 5 * time.Second
	keepAliveTimeout = 30 * time.Second
)

// New returns a Host without connecting to it.
func New(target Target) *Host { return &Host{target: target} }

// Connect logs in, unless there is a connection already.
func (h *Host) Connect(ctx context.Context) error {
	_, err := h.connected(ctx)
	return err
}

// Close ends the connection, and all that is tunnelled through it.
func (h *Host) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.client != nil {
		_ = h.client.Close()
		h.client = nil
	}
}

// DialContext opens a TCP connection from the machine. It is a Dialer.
func (h *Host) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	client, err := h.connected(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := client.DialContext(ctx, network, address)
	if refused, ok := errors.AsType[*ssh.OpenChannelError](err); ok {
		if refused.Reason == ssh.Prohibited {
			return nil, engine.Final(fmt.Errorf("sshd at %s forbids forwarding, which kubestead needs: set AllowTcpForwarding", h.target.Address))
		}
		err = fmt.Errorf("%s: %s", address, strings.ToLower(refused.Message))
	}
	return conn, engine.Passing(err)
}

func (h *Host) connected(ctx context.Context) (*ssh.Client, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.client != nil {
		return h.client, nil
	}
	client, err := h.target.login(ctx)
	if err != nil {
		return nil, err
	}
	h.client = client
	go h.watch(client)
	return client, nil
}

// watch forgets a connection once it has ended or gone silent.
func (h *Host) watch(client *ssh.Client) {
	ended := make(chan struct{})
	go func() {
		_ = client.Wait()
		close(ended)
	}()
	for {
		select {
		case <-time.After(keepAliveEvery):
			silence := time.AfterFunc(keepAliveTimeout, func() { _ = client.Close() })
			_, _, _ = client.SendRequest("keepalive@openssh.com", true, nil)
			silence.Stop()
		case <-ended:
			h.mu.Lock()
			defer h.mu.Unlock()
			if h.client == client {
				h.client = nil
			}
			return
		}
	}
}

func (t Target) login(ctx context.Context) (*ssh.Client, error) {
	dialing, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := t.Dial(dialing, "tcp", t.Address)
	if err != nil {
		if _, direct := errors.AsType[*net.OpError](err); direct {
			err = engine.Passing(err)
		}
		return nil, fmt.Errorf("no SSH at %s: %w", t.Address, err)
	}

	// Tunnelled connections have no deadlines, so the timeout closes instead.
	shaking, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	defer context.AfterFunc(shaking, func() { _ = conn.Close() })()
	session, channels, requests, err := ssh.NewClientConn(conn, t.Address, &ssh.ClientConfig{
		User:              t.User,
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(t.Signers...)},
		HostKeyCallback:   t.HostKeys.check,
		HostKeyAlgorithms: t.HostKeys.algorithms,
	})
	switch {
	case err == nil:
		return ssh.NewClient(session, channels, requests), nil
	case errors.Is(err, ErrHostKey):
		return nil, fmt.Errorf("%s: %w", t.Address, errors.Unwrap(err))
	case strings.Contains(err.Error(), "unable to authenticate"):
		return nil, fmt.Errorf("%s@%s: %w; set ssh.privateKey or KUBESTEAD_SSH_KEY to an authorised one", t.User, t.Address, ErrLogin)
	}
	return nil, engine.NotYet("no SSH at %s: %w", t.Address, err)
}
