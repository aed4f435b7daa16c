package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// ErrNoIdentity says that the user has no SSH key at all.
var ErrNoIdentity = errors.New("no SSH key was found in the agent or in ~/.ssh; make one with ssh-keygen, or set ssh.privateKey")

const keyVariable = "KUBESTEAD_SSH_KEY"

// Identities are the keys that the user can log in with. There is at least one.
type Identities struct {
	Signers []ssh.Signer
}

// LoadIdentities reads the key in file or, if that is empty, in
// KUBESTEAD_SSH_KEY. With neither it takes the agent's keys and the usual files.
func LoadIdentities(file string) (*Identities, error) {
	if file == "" {
		file = os.Getenv(keyVariable)
	}
	if file != "" {
		signer, err := loadKey(file)
		if err != nil {
			return nil, err
		}
		return &Identities{[]ssh.Signer{signer}}, nil
	}

	signers, whyNone := agentSigners(), ErrNoIdentity
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		signer, err := loadKey(UserFile(name))
		switch {
		case errors.Is(err, os.ErrNotExist):
		case err != nil:
			whyNone = err
		case holder(signers, signer.PublicKey()) == nil:
			signers = append(signers, signer)
		}
	}
	if len(signers) == 0 {
		return nil, whyNone
	}
	return &Identities{signers}, nil
}

// UserFile is the path of a file in ~/.ssh.
func UserFile(name string) string {
	home, _ := os.UserHomeDir() // without a home, the file is simply not found
	return filepath.Join(home, ".ssh", name)
}

// PublicKey is the first key, in authorized_keys form.
func (i *Identities) PublicKey() string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(i.Signers[0].PublicKey())))
}

// Prefer moves the authorised keys to the front, because sshd gives up after a
// few wrong ones. It reports whether there are any.
func (i *Identities) Prefer(authorizedKeys []string) bool {
	found := false
	for _, line := range authorizedKeys {
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil {
			continue
		}
		if at := slices.IndexFunc(i.Signers, signsFor(key)); at >= 0 {
			signer := i.Signers[at]
			i.Signers = slices.Insert(slices.Delete(i.Signers, at, at+1), 0, signer)
			found = true
		}
	}
	return found
}

// loadKey turns to the agent, as ssh does, for a key that has a passphrase, is on a token, or is named by its public half.
func loadKey(file string) (ssh.Signer, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading the SSH key: %w", err)
	}
	signer, err := ssh.ParsePrivateKey(content)
	if err == nil {
		return signer, nil
	}
	beside, _ := os.ReadFile(file + ".pub")
	public, _, _, _, _ := ssh.ParseAuthorizedKey(slices.Concat(content, []byte("\n"), beside)) // nil if neither has one
	locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
	if isLocked && locked.PublicKey != nil {
		public = locked.PublicKey
	}
	if public != nil {
		if signer := holder(agentSigners(), public); signer != nil {
			return signer, nil
		}
	}
	if isLocked {
		return nil, fmt.Errorf("the SSH key %s has a passphrase: give it to the agent with ssh-add", file)
	}
	return nil, fmt.Errorf("%s is not a private SSH key that can be read, nor one in the agent: %w", file, err)
}

func signsFor(key ssh.PublicKey) func(ssh.Signer) bool {
	return func(s ssh.Signer) bool { return sameKey(s.PublicKey(), key) }
}

func holder(signers []ssh.Signer, key ssh.PublicKey) ssh.Signer {
	if at := slices.IndexFunc(signers, signsFor(key)); at >= 0 {
		return signers[at]
	}
	return nil
}
