package host

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"slices"

	"golang.org/x/crypto/ssh"
)

// ErrHostKey says that a machine could not prove who it is.
var ErrHostKey = errors.New("the SSH host key is not the known one")

// Verifier accepts a machine's known host keys and no other.
type Verifier struct {
	check ssh.HostKeyCallback
	// algorithms makes a machine with several keys show one that is known.
	algorithms []string
}

// Pinned accepts the given keys, which are in authorized_keys form. Empty ones are skipped.
func Pinned(keys ...string) (Verifier, error) {
	var known []ssh.PublicKey
	for _, text := range keys {
		if text == "" {
			continue
		}
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text))
		if err != nil {
			return Verifier{}, fmt.Errorf("the pinned host key %q: %w", text, err)
		}
		known = append(known, key)
	}
	if len(known) == 0 {
		return Verifier{}, errors.New("no SSH host key is pinned, so the machine cannot be verified")
	}
	return accepting(known, func(_ string, _ net.Addr, shown ssh.PublicKey) error {
		if slices.ContainsFunc(known, func(k ssh.PublicKey) bool { return sameKey(k, shown) }) {
			return nil
		}
		return changedKey(shown)
	}), nil
}

func accepting(known []ssh.PublicKey, check ssh.HostKeyCallback) Verifier {
	v := Verifier{check: check}
	for _, key := range known {
		if key.Type() == ssh.KeyAlgoRSA {
			v.algorithms = append(v.algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		} else {
			v.algorithms = append(v.algorithms, key.Type())
		}
	}
	return v
}

func changedKey(shown ssh.PublicKey) error {
	return fmt.Errorf("%w: it showed %s, so another machine may be answering. Nothing was sent to it", ErrHostKey, ssh.FingerprintSHA256(shown))
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }
