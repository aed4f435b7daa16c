package host

import (
	"context"
	"crypto/ed25519"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

var errUnknownHost = errors.New("it is not in known_hosts")

// knownHosts accepts what the files hold for a host and port.
func knownHosts(files []string, address string) (Verifier, error) {
	check, err := knownhosts.New(slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, err := os.Stat(file)
		return errors.Is(err, os.ErrNotExist)
	})...)
	if err != nil {
		return Verifier{}, err
	}
	// The library tells which keys it knows only by refusing another.
	stranger, err := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if err != nil {
		return Verifier{}, err
	}
	refusal, ok := errors.AsType[*knownhosts.KeyError](check(address, &net.TCPAddr{}, stranger))
	if !ok || len(refusal.Want) == 0 {
		return Verifier{}, errUnknownHost
	}
	var known []ssh.PublicKey
	for _, k := range refusal.Want {
		known = append(known, k.Key)
	}
	v := accepting(known, func(_ string, _ net.Addr, shown ssh.PublicKey) error {
		if check(address, &net.TCPAddr{}, shown) != nil {
			return changedKey(shown)
		}
		return nil
	})
	if slices.ContainsFunc(refusal.Want, isAuthority) {
		v.algorithms = nil // the default asks for certificates first
	}
	return v, nil
}

func isAuthority(k knownhosts.KnownKey) bool {
	text, _ := os.ReadFile(k.Filename) // it has just been read
	lines := strings.Split(string(text), "\n")
	return k.Line <= len(lines) && strings.HasPrefix(strings.TrimSpace(lines[k.Line-1]), "@cert-authority")
}

// showKey learns a machine's host key, and hangs up before logging in.
func (t Target) showKey(ctx context.Context) (shown ssh.PublicKey, _ error) {
	t.HostKeys = Verifier{
		algorithms: []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256},
		check: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			shown = key
			return errUnknownHost
		},
	}
	if _, err := t.login(ctx); !errors.Is(err, errUnknownHost) {
		return nil, err
	}
	return shown, nil
}

func remember(file, address string, key ssh.PublicKey) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	line := knownhosts.Line([]string{address}, key) + "\n"
	if before, _ := os.ReadFile(file); len(before) > 0 && before[len(before)-1] != '\n' {
		line = "\n" + line
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line)
	return errors.Join(err, f.Close())
}
