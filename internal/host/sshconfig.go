package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"kubestead/internal/home"
)

// settings are what the user's ssh would use for a machine.
type settings struct {
	hostname, user, port string
	// keyName is the name that known_hosts has it under.
	keyName                 string
	identityFiles           []string
	knownHosts              []string
	proxyJump, proxyCommand string
}

// settingsFor has ssh itself read ~/.ssh/config, since nothing else knows all of
// Match and Include. defaultUser is taken if neither the login nor that file has one.
func settingsFor(ctx context.Context, l Login, defaultUser string) (settings, error) {
	s := settings{hostname: l.Name, user: cmp.Or(l.User, defaultUser), port: strconv.Itoa(cmp.Or(l.Port, 22)), knownHosts: []string{UserFile("known_hosts")}}
	if _, err := os.Stat(UserFile("config")); err == nil {
		printed, err := askSSH(ctx, l, s)
		if err != nil {
			return s, fmt.Errorf("reading %s with `ssh -G`: %w", UserFile("config"), err)
		}
		s.read(printed)
	}
	s.knownHosts = append(s.knownHosts, "/etc/ssh/ssh_known_hosts")
	return s, nil
}

// askSSH puts our defaults after the user's file, where they lose to it.
func askSSH(ctx context.Context, l Login, defaults settings) (string, error) {
	file, err := os.CreateTemp("", "kubestead-ssh-config")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = fmt.Fprintf(file, "Include %q\nHost *\nUser %q\nUserKnownHostsFile %q\n", UserFile("config"), defaults.user, defaults.knownHosts[0])
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	args := []string{"-G", "-F", file.Name()}
	if l.User != "" { // These two win over the file, and a Match may depend on them.
		args = append(args, "-l", l.User)
	}
	if l.Port != 0 {
		args = append(args, "-p", strconv.Itoa(l.Port))
	}
	printed, err := exec.CommandContext(ctx, "ssh", append(args, "--", l.Name)...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(strings.TrimSpace(string(failed.Stderr)))
	}
	return string(printed), err
}

func (s *settings) read(printed string) {
	dir, _ := os.UserHomeDir() // without one, such files are simply not found
	single := map[string]*string{
		"hostname": &s.hostname, "user": &s.user, "port": &s.port, "hostkeyalias": &s.keyName,
		"proxyjump": &s.proxyJump, "proxycommand": &s.proxyCommand,
	}
	for line := range strings.Lines(printed) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case single[key] != nil:
			*single[key] = value
		case key == "identityfile":
			s.identityFiles = append(s.identityFiles, home.Expand(value, dir))
		case key == "userknownhostsfile" && value == "none":
			s.knownHosts = []string{os.DevNull}
		case key == "userknownhostsfile" && value != s.knownHosts[0]: // ours may hold a space
			s.knownHosts = nil
			for file := range strings.FieldsSeq(value) {
				s.knownHosts = append(s.knownHosts, home.Expand(file, dir))
			}
		}
	}
}

// expand fills in the tokens of a ProxyCommand or an IdentityFile.
func (s settings) expand(text, name string) string {
	dir, _ := os.UserHomeDir()
	return strings.NewReplacer("%%", "%", "%d", dir, "%h", s.hostname, "%n", name, "%p", s.port, "%r", s.user).Replace(text)
}
