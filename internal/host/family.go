package host

import "fmt"

// Family is what sets one kind of distribution apart from another.
type Family struct {
	// anchor is our file among the CAs, and retrust is shell code that reads those again.
	anchor, retrust string
	// list is shell code that names the packages that are installed. remove removes some, unless others need them.
	list, remove string
	// install is shell code that installs $packages, waiting for other users of the database.
	install string
	// providers names the packages of each command that needs others than the one of its own name.
	providers map[string]string
}

var debian = Family{
	anchor: "/usr/local/share/ca-certificates/kubestead.crt", retrust: "update-ca-certificates >/dev/null",
	list: `dpkg-query -W -f '${Package}\n'`, remove: "dpkg --purge",
	// apt has no wait for the lock on its lists, which a first boot's own update often holds.
	install: `export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
waited=0
until said=$(apt-get -qq update 2>&1); do
	case $said in *"Could not get lock"*) ;; *) break ;; esac
	[ "$((waited += 1))" -lt 600 ] || break
	sleep 1
done
printf '%s\n' "$said" >&2
apt-get -qq -y -o DPkg::Lock::Timeout=600 -o Dpkg::Options::=--force-confold --no-install-recommends install $packages >&2`,
	// curl only recommends the CAs.
	providers: map[string]string{"curl": "curl ca-certificates"},
}

var redHat = Family{
	anchor: "/etc/pki/ca-trust/source/anchors/kubestead.crt", retrust: "update-ca-trust extract",
	list: `rpm -qa --qf '%{NAME}\n'`, remove: "rpm -e",
	install:   `dnf -q -y --setopt=install_weak_deps=False install $packages >&2`,
	providers: map[string]string{"iptables": "iptables-nft"},
}

// InstallCommands is a script that installs the packages which provide commands.
func (s System) InstallCommands(commands []string) (*Script, error) {
	if s.Family == nil {
		return nil, fmt.Errorf("%s lacks %v, and its package manager is not known: use an image that has them", s.Name, commands)
	}
	packages := ""
	for _, command := range commands {
		name, renamed := s.Family.providers[command]
		if !renamed {
			name = command
		}
		packages += " " + name
	}
	script := new(Script).Set("packages", packages[1:])
	// sshd answers before cloud-init has written the package sources.
	script.Shell(`waited=0
while [ -d /run/cloud-init ] && [ ! -e /run/cloud-init/result.json ] && [ ! -e /run/cloud-init/disabled ] && [ "$((waited += 1))" -lt 3000 ]; do sleep 0.1; done`)
	// The ledger gets what they pulled in, too.
	script.Shell(`if [ -d ` + ledgerDir + ` ]; then
	` + s.Family.list + ` | sort >` + ledgerDir + `/before
	note_packages() { echo $(` + s.Family.list + ` | sort | comm -13 ` + ledgerDir + `/before -) >>` + ledgerDir + `/packages; }
	trap note_packages EXIT
fi`)
	return script.Shell(s.Family.install), nil
}
