package host

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// agentKey is a key in the user's agent. It connects for each signature, since
// `sync` loads keys for months, and an agent has only so many descriptors.
type agentKey struct{ public ssh.PublicKey }

func agentSigners() (signers []ssh.Signer) {
	// A broken agent is as good as none.
	_ = askAgent(func(held []ssh.Signer) error {
		for _, signer := range held {
			signers = append(signers, agentKey{signer.PublicKey()})
		}
		return nil
	})
	return signers
}

// agentConnections bounds those that are open at once. A connection to a socket whose queue is full fails, and does not wait.
var agentConnections = make(chan struct{}, 16)

// askAgent lends use the agent's keys, which can sign until it returns.
func askAgent(use func([]ssh.Signer) error) error {
	agentConnections <- struct{}{}
	defer func() { <-agentConnections }()
	conn, err := net.Dial("unix", os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return err
	}
	defer conn.Close()
	held, err := agent.NewClient(conn).Signers()
	if err != nil {
		return err
	}
	return use(held)
}

func (k agentKey) PublicKey() ssh.PublicKey { return k.public }

func (k agentKey) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return k.SignWithAlgorithm(random, data, "")
}

func (k agentKey) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (signature *ssh.Signature, _ error) {
	err := askAgent(func(held []ssh.Signer) (err error) {
		signer, ok := holder(held, k.public).(ssh.AlgorithmSigner)
		if !ok {
			return errors.New("it no longer has the key")
		}
		signature, err = signer.SignWithAlgorithm(random, data, algorithm)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the SSH agent: %w", err)
	}
	return signature, nil
}
