package host

import "fmt"

// PackageManager installs a distribution's packages.
type PackageManager struct {
	// install is shell code that installs $packages, waiting for other users of the database.
	install string
	// providers names the package of each command that is not in one of its own name.
	providers map[string]string
}

// apt has no wait for the lock on its lists, which a first boot's own update often holds.
var apt = PackageManager{
	install: `export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
waited=0
until said=$(apt-get -qq update 2>&1); do
	case $said in *"Could not get lock"*) ;; *) break ;; esac
	[ "$((waited += 1))" -lt 600 ] || break
	sleep 1
done
printf '%s\n' "$said" >&2
apt-get -qq -y -o DPkg::Lock::Timeout=600 -o Dpkg::Options::=--force-confold --no-install-recommends install $packages >&2`,
}

var dnf = PackageManager{
	install:   `dnf -q -y --setopt=install_weak_deps=False install $packages >&2`,
	providers: map[string]string{"iptables": "iptables-nft"},
}

// InstallCommands is a script that installs the packages which provide commands.
func (s System) InstallCommands(commands []string) (*Script, error) {
	if s.Packages == nil {
		return nil, fmt.Errorf("%s lacks %v, and its package manager is not known: use an image that has them", s.Name, commands)
	}
	packages := ""
	for _, command := range commands {
		name, renamed := s.Packages.providers[command]
		if !renamed {
			name = command
		}
		packages += " " + name
	}
	script := new(Script).Set("packages", packages[1:])
	// sshd answers before cloud-init has written the package sources.
	script.Shell(`waited=0
while [ -d /run/cloud-init ] && [ ! -e /run/cloud-init/result.json ] && [ ! -e /run/cloud-init/disabled ] && [ "$((waited += 1))" -lt 3000 ]; do sleep 0.1; done`)
	return script.Shell(s.Packages.install), nil
}
