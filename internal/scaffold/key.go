package scaffold

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/crypto/ssh"

	"kubestead/internal/host"
)

// Key is the user's SSH key.
type Key struct {
	// Public is a line of authorized_keys.
	Public string
	// File is the private key's, if the cluster's file has to name it.
	File string
}

// FindKey returns the key in file, or without one the key that apply would use. Its error is host.ErrNoIdentity if there is none.
func FindKey(file string) (Key, error) {
	identities, err := host.LoadIdentities(file)
	if err != nil {
		return Key{}, err
	}
	if file != "" {
		file, err = filepath.Abs(file)
	}
	return Key{Public: identities.PublicKey(), File: file}, err
}

// MakeKey makes an ed25519 key without a passphrase, where FindKey and ssh both look, and returns its path.
func MakeKey() (string, error) {
	path := host.UserFile("id_ed25519")
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("%w (none can be made, since HOME is not set)", host.ErrNoIdentity)
	}
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return "", err
	}
	line, err := ssh.NewPublicKey(public)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// The public half goes first: one that is already there belongs to a key that is kept elsewhere.
	if err := WriteNew(path+".pub", ssh.MarshalAuthorizedKey(line), 0o644); err != nil {
		return "", fmt.Errorf("making an SSH key: %w", err)
	}
	if err := WriteNew(path, pem.EncodeToMemory(block), 0o600); err != nil {
		return "", errors.Join(fmt.Errorf("making an SSH key: %w", err), os.Remove(path+".pub"))
	}
	return path, nil
}

// WriteNew writes a file that does not exist yet, and leaves none behind if it fails.
func WriteNew(path string, content []byte, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
