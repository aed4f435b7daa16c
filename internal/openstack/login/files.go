package login

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kubestead/internal/home"
	"kubestead/internal/suggest"
	"kubestead/internal/yamldoc"
)

type environ map[string]string

func parseEnviron(pairs []string) environ {
	env := environ{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

func usualDirs(env environ) []string {
	dirs := []string{"."}
	if dir := env["XDG_CONFIG_HOME"]; dir != "" {
		dirs = append(dirs, filepath.Join(dir, "openstack"))
	}
	if dir := env["HOME"]; dir != "" {
		dirs = append(dirs, filepath.Join(dir, ".config", "openstack"))
	}
	return slices.Compact(append(dirs, "/etc/xdg/openstack", "/etc/openstack"))
}

// files is what clouds.yaml, secure.yaml and clouds-public.yaml hold.
type files struct {
	// clouds are those of clouds.yaml, with secure.yaml laid over them.
	clouds, profiles *yamldoc.Node
	// where says which file gave the clouds, or where none was found.
	where string
}

func readFiles(dirs []string, env environ) (*files, error) {
	named := home.Expand(env["OS_CLIENT_CONFIG_FILE"], env["HOME"])
	clouds, path, cloudsErr := readFirst(named, dirs, "clouds")
	secure, securePath, secureErr := readFirst(home.Expand(env["OS_CLIENT_SECURE_FILE"], env["HOME"]), dirs, "secure")
	public, _, publicErr := readFirst("", dirs, "clouds-public")
	if err := cmp.Or(cloudsErr, secureErr, publicErr); err != nil {
		return nil, err
	}
	f := &files{clouds: clouds.Get("clouds"), profiles: public.Get("public-clouds")}
	if secrets := secure.Get("clouds"); secrets.Is(yamldoc.Map) {
		f.clouds = yamldoc.Overlay(f.clouds, secrets, yamldoc.Rules{})
	}
	switch names := f.clouds.Keys(); {
	case len(names) > 0:
		f.where = fmt.Sprintf("%s has %s", cmp.Or(path, securePath), strings.Join(names, ", "))
	case path != "":
		f.where = path + " has no entry under clouds"
	default:
		f.where = "there is no readable clouds.yaml in " + strings.Join(dirs, ", ")
	}
	if named != "" && path != named {
		f.where = fmt.Sprintf("OS_CLIENT_CONFIG_FILE names %s, which cannot be read, and %s", named, f.where)
	}
	return f, nil
}

// readFirst reads the first file that can be opened. A malformed one is an error, since
// going on to the next could log in to another cloud of the same name.
func readFirst(named string, dirs []string, base string) (*yamldoc.Node, string, error) {
	paths := []string{named}
	for _, dir := range dirs {
		for _, extension := range []string{".yaml", ".yml", ".json"} {
			paths = append(paths, filepath.Join(dir, base+extension))
		}
	}
	for _, path := range paths {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			continue
		} else if err != nil {
			return nil, "", err
		}
		documents, err := yamldoc.Parse(path, file)
		file.Close()
		if len(documents) == 0 {
			return nil, path, err
		}
		return documents[0], path, nil
	}
	return nil, "", nil
}

// UnnamedError says that there are several clouds, and that none was named.
type UnnamedError struct {
	Clouds []string
	where  string
}

func (e UnnamedError) Error() string {
	return "name a cloud with OS_CLOUD or openstack.cloud: " + e.where
}

// entry returns the named cloud, or without a name the only one.
func (f *files) entry(name string) (string, *yamldoc.Node, error) {
	names := f.clouds.Keys()
	switch {
	case name == "" && len(names) == 0:
		return "", nil, fmt.Errorf("no OpenStack login was found: OS_AUTH_URL is not set, and %s; "+
			"download clouds.yaml from your cloud's dashboard into ~/.config/openstack, or source an openrc file", f.where)
	case name == "" && len(names) > 1:
		return "", nil, UnnamedError{names, f.where}
	case name == "":
		name = names[0]
	}
	entry := f.clouds.Get(name)
	if entry == nil {
		return "", nil, fmt.Errorf("there is no cloud %q: %s%s", name, f.where, suggest.Hint(name, names))
	}
	return name, entry, nil
}

// profile returns the named one from clouds-public.yaml, else a vendor's, else nil.
func (f *files) profile(name string) *yamldoc.Node {
	return cmp.Or(f.profiles.Get(name), vendorProfile(name))
}
