package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
)

// mostHops ends a chain of jump hosts that leads back to itself.
const mostHops = 8

// Login names a machine as a user would to ssh. What is left out comes from ~/.ssh/config.
type Login struct {
	Name, User string
	Port       int
	// HostKey, if set, is trusted in place of known_hosts.
	HostKey string
	// Jump is [user@]host[:port], or several with commas.
	Jump string
}

// Directory reaches the machines that the user's own ssh knows, or is to know.
type Directory struct {
	// KeyFile is given to LoadIdentities.
	KeyFile string
	// Trust says whether to believe a machine that is not in known_hosts. It is asked one question at a time.
	Trust func(ctx context.Context, name, fingerprint string) (bool, error)

	asking sync.Mutex
	// hopping guards jumps, which has each chain of jump hosts once.
	hopping sync.Mutex
	jumps   map[string]*Host
}

// Reach returns a Host that the caller must close. It connects only to learn a key that is not known.
func (d *Directory) Reach(ctx context.Context, l Login) (*Host, error) {
	return d.reach(ctx, l, "root", d.Jump)
}

// Jump returns a Dialer that goes through a chain of jump hosts.
func (d *Directory) Jump(ctx context.Context, chain string) (Dialer, error) {
	d.hopping.Lock()
	defer d.hopping.Unlock()
	return d.hop(ctx, chain, mostHops)
}

// Close ends the connections to jump hosts.
func (d *Directory) Close() {
	for _, h := range d.jumps {
		h.Close()
	}
}

func (d *Directory) hop(ctx context.Context, chain string, left int) (Dialer, error) {
	if h := d.jumps[chain]; h != nil {
		return h.DialContext, nil
	}
	comma := strings.LastIndexByte(chain, ',')
	if left == 0 {
		return nil, fmt.Errorf("the jump host %s is reached through itself", chain)
	}
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	l := parseHop(chain[comma+1:])
	l.Jump = chain[:max(comma, 0)]
	h, err := d.reach(ctx, l, me.Username, func(ctx context.Context, chain string) (Dialer, error) { return d.hop(ctx, chain, left-1) })
	if err != nil {
		return nil, fmt.Errorf("the jump host %s: %w", l.Name, err)
	}
	if d.jumps == nil {
		d.jumps = map[string]*Host{}
	}
	d.jumps[chain] = h
	return h.DialContext, nil
}

// parseHop reads [user@]host[:port]. ssh -G puts any address in brackets.
func parseHop(hop string) (l Login) {
	l.Name = strings.TrimPrefix(hop, "ssh://")
	if account, name, ok := strings.CutLast(l.Name, "@"); ok {
		l.User, l.Name = account, name
	}
	if name, port, err := net.SplitHostPort(l.Name); err == nil {
		l.Name = name
		l.Port, _ = strconv.Atoi(port) // validation, or ssh, has checked it
	}
	l.Name = strings.Trim(l.Name, "[]")
	return l
}

func (d *Directory) reach(ctx context.Context, l Login, defaultUser string, through func(context.Context, string) (Dialer, error)) (*Host, error) {
	s, err := settingsFor(ctx, l, defaultUser)
	if err != nil {
		return nil, err
	}
	target := Target{Address: net.JoinHostPort(s.hostname, s.port), User: s.user, Dial: new(net.Dialer).DialContext}
	if chain := cmp.Or(l.Jump, s.proxyJump); chain != "" {
		target.Dial, err = through(ctx, chain)
	} else if s.proxyCommand != "" {
		target.Dial = commandDialer(s.expand(s.proxyCommand, l.Name))
	}
	if err != nil {
		return nil, err
	}
	if target.Signers, err = d.signers(s, l.Name); err != nil {
		return nil, err
	}
	if l.HostKey != "" {
		target.HostKeys, err = Pinned(l.HostKey)
	} else {
		target.HostKeys, err = d.verifier(ctx, target, s)
	}
	return New(target), err
}

// signers puts the keys that ~/.ssh/config names before the agent's, unless the user has named one to us.
func (d *Directory) signers(s settings, name string) ([]ssh.Signer, error) {
	var configured []ssh.Signer
	for _, file := range s.identityFiles {
		if signer, err := loadKey(s.expand(file, name)); err == nil { // ssh lists its defaults too
			configured = append(configured, signer)
		}
	}
	usual, err := LoadIdentities(d.KeyFile)
	named := cmp.Or(d.KeyFile, os.Getenv(keyVariable)) != ""
	switch {
	case usual == nil && !named && len(configured) > 0:
		return configured, nil
	case err != nil:
		return nil, err
	case named:
		return append(usual.Signers, configured...), nil
	}
	return append(configured, slices.DeleteFunc(usual.Signers, func(s ssh.Signer) bool { return holder(configured, s.PublicKey()) != nil })...), nil
}

func (d *Directory) verifier(ctx context.Context, target Target, s settings) (Verifier, error) {
	name := target.Address
	if s.keyName != "" {
		name = net.JoinHostPort(s.keyName, "22")
	}
	known, err := knownHosts(s.knownHosts, name)
	if !errors.Is(err, errUnknownHost) {
		return known, err
	}
	key, err := target.showKey(ctx)
	if err != nil {
		return known, err
	}
	d.asking.Lock()
	defer d.asking.Unlock()
	fingerprint, trusted := key.Type()+" "+ssh.FingerprintSHA256(key), false
	if d.Trust != nil {
		if trusted, err = d.Trust(ctx, s.hostname, fingerprint); err != nil {
			return known, err
		}
	}
	if !trusted {
		return known, fmt.Errorf("%w: it is new, and shows %s. If that is right, accept it with --accept-new-host-keys", ErrHostKey, fingerprint)
	}
	if err := remember(s.knownHosts[0], name, key); err != nil {
		return known, err
	}
	return Pinned(string(ssh.MarshalAuthorizedKey(key)))
}

// commandDialer connects through a ProxyCommand, which ends with the connection.
func commandDialer(line string) Dialer {
	return func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		command := exec.Command("sh", "-c", "exec "+line)
		command.Stdout, command.Stderr = theirs, os.Stderr
		input, err := command.StdinPipe()
		if err == nil {
			err = command.Start()
		}
		if err != nil {
			return nil, err
		}
		go func() {
			_, _ = io.Copy(input, theirs)
			_ = command.Process.Kill()
		}()
		go func() {
			_ = command.Wait()
			_ = theirs.Close()
		}()
		return ours, nil
	}
}
