package kube

import (
	"strings"

	"kubestead/internal/engine"
	"kubestead/internal/host"
)

// authorizedKeysPath is shell code for the login user's file, in a script run through sudo.
const authorizedKeysPath = `$(getent passwd "${SUDO_USER:-root}" | cut -d: -f6)/.ssh/authorized_keys`

// planKeys makes the login user's authorised keys follow the file, if that lists any.
func (p *planner) planKeys(n *Node) engine.Need {
	keys := p.spec.SSH.AuthorizedKeys
	if len(keys) == 0 {
		return nil
	}
	script := ownKeysScript
	if n.Host != nil {
		script = sharedKeysScript
	}
	return p.converge(n, part{name: partKeys, settings: settings(keys), script: fixedScript(script(keys))})
}

// sharedKeysScript is for a host, whose other keys are not ours to remove.
func sharedKeysScript(keys []string) *host.Script {
	var lines strings.Builder
	for _, key := range keys {
		lines.WriteString(key + " " + lineMark + "\n")
	}
	return new(host.Script).Set("keys", lines.String()).Shell(`file="` + authorizedKeysPath + `"
if [ -n "$keys" ] || grep -qs ' ` + lineMark + `$' "$file"; then
	[ -d "${file%/*}" ] || install -d -m 700 -o "${SUDO_USER:-root}" "${file%/*}"
	(umask 077; { grep -sv ' ` + lineMark + `$' "$file" || true; printf %s "$keys"; } >"$file.next")
	` + replaceKeys + `
fi`)
}

// replaceKeys gives the file to the user, as whom sshd reads it, before it takes the old one's place.
const replaceKeys = `chown "${SUDO_USER:-root}:" "$file.next"; sync "$file.next"; mv -f "$file.next" "$file"; relabel "$file"`

func ownKeysScript(keys []string) *host.Script {
	s := new(host.Script).Set("keys", strings.Join(keys, "\n")+"\n")
	return s.Shell(`file="` + authorizedKeysPath + `"`).Shell(`put "$file.next" 600 "$keys"`).Shell(replaceKeys)
}
