package images

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// program is something that the host must have: a command, or a file by its absolute path.
type program struct {
	name   string
	debian string // the package that has it; empty if Debian's is missing or too old
}

func (p program) installed() bool {
	if filepath.IsAbs(p.name) {
		_, err := os.Stat(p.name)
		return err == nil
	}
	_, err := exec.LookPath(p.name)
	return err == nil
}

// checkHost names everything that building the pieces would fail on, before any is started.
func checkHost(pieces []*piece) error {
	var problems []error
	if len(pieces) > 0 && os.Geteuid() != 0 {
		problems = append(problems, errors.New("building the sandbox's images needs root; run it with sudo"))
	}
	var packages []string
	for _, p := range pieces {
		for _, needed := range p.programs {
			switch {
			case needed.installed():
			case needed.debian == "":
				problems = append(problems, fmt.Errorf("building %s needs %s on PATH; install it, or use the source %q", p.title, needed.name, Upstream))
			default:
				packages = append(packages, needed.debian)
			}
		}
	}
	if len(packages) > 0 {
		slices.Sort(packages)
		problems = append(problems, errors.New("the sandbox's images need more packages: apt-get install "+strings.Join(slices.Compact(packages), " ")))
	}
	return errors.Join(problems...)
}
