package ansible

import (
	"slices"
	"strings"

	"kubestead/internal/yamldoc"
)

// masked is what Ansible itself puts in place of a secret.
const masked = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"

// findSecrets collects those of the login, for withoutSecrets.
func (t *task) findSecrets() {
	var walk func(key string, n *yamldoc.Node)
	walk = func(key string, n *yamldoc.Node) {
		secret := key == "sk" || key == "key" || slices.ContainsFunc([]string{"password", "passcode", "secret", "token", "_key"}, func(end string) bool { return strings.HasSuffix(key, end) })
		if secret && n.String() != "" {
			t.secrets = append(t.secrets, n.Text)
		}
		for _, inner := range n.Keys() {
			walk(inner, n.Get(inner))
		}
	}
	for _, name := range []string{"auth", "cloud", "client_key"} {
		walk(name, t.values.Get(name))
	}
}

func (t *task) withoutSecrets(message string) string {
	for _, secret := range t.secrets {
		message = strings.ReplaceAll(message, secret, masked)
	}
	return message
}
