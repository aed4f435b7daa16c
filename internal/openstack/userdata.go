package openstack

import (
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"strings"

	"golang.org/x/crypto/ssh"
)

// cloudConfig is all that cloud-init is asked to do. The rest arrives over SSH,
// because pods and the project's other users can read user data.
type cloudConfig struct {
	Hostname string `json:"hostname"`
	// FQDN keeps the images that prefer it from adding the cloud's domain.
	FQDN     string      `json:"fqdn"`
	Users    []cloudUser `json:"users"`
	HostKeys struct {
		Private string `json:"ed25519_private"`
		Public  string `json:"ed25519_public"`
	} `json:"ssh_keys"`
}

type cloudUser struct {
	Name           string   `json:"name"`
	Sudo           string   `json:"sudo"`
	Shell          string   `json:"shell"`
	AuthorizedKeys []string `json:"ssh_authorized_keys,omitempty"`
}

// newUserData returns a server's user data, and the public half of the one-time host key in it.
func newUserData(hostname, user string, authorizedKeys []string) (data []byte, hostKey string, _ error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, "", err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return nil, "", err
	}
	pin, err := ssh.NewPublicKey(public)
	if err != nil {
		return nil, "", err
	}
	config := cloudConfig{Hostname: hostname, FQDN: hostname, Users: []cloudUser{{
		Name: user, Sudo: "ALL=(ALL) NOPASSWD:ALL", Shell: "/bin/bash", AuthorizedKeys: authorizedKeys,
	}}}
	config.HostKeys.Private = string(pem.EncodeToMemory(block))
	config.HostKeys.Public = strings.TrimSpace(string(ssh.MarshalAuthorizedKey(pin)))
	// JSON is YAML in which every string is quoted, so a user named "no" stays one.
	body, err := json.MarshalIndent(config, "", "  ")
	return append([]byte("#cloud-config\n"), body...), config.HostKeys.Public, err
}
