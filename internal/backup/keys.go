package backup

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"
)

// ParseRecipients takes an age or SSH public key, or the name of a file with one on each line.
func ParseRecipients(keyOrFile string) (recipients []age.Recipient, _ error) {
	text, source := keyOrFile, "the recipient"
	if content, err := os.ReadFile(keyOrFile); err == nil {
		text, source = string(content), "a line of "+keyOrFile
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if native, err := age.ParseRecipients(strings.NewReader(line)); err == nil {
			recipients = append(recipients, native...)
		} else if key, err := agessh.ParseRecipient(line); err == nil {
			recipients = append(recipients, key)
		} else { // the text is not shown: it may be a private key
			return nil, fmt.Errorf("%s is neither a public key (age1..., ssh-ed25519 ... or ssh-rsa ...) nor a file of them", source)
		}
	}
	if len(recipients) == 0 {
		return nil, fmt.Errorf("%q holds no key", keyOrFile)
	}
	return recipients, nil
}

// ReadIdentities reads a file of age identities, or a private SSH key. passphrase is called if that is locked.
func ReadIdentities(file string, passphrase func() ([]byte, error)) ([]age.Identity, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if native, err := age.ParseIdentities(bytes.NewReader(content)); err == nil {
		return native, nil
	}
	identity, err := agessh.ParseIdentity(content)
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok && locked.PublicKey != nil {
		identity, err = agessh.NewEncryptedSSHIdentity(locked.PublicKey, content, passphrase)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is neither an age identity nor a private Ed25519 or RSA SSH key", file)
	}
	return []age.Identity{identity}, nil
}
