package images

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// sources holds the recipes and their files. Go code that decides a piece's content is here
// too, as an input of that piece, so that no change to it can leave a stale cache.
//
//go:embed recipes site bundle.go
var sources embed.FS

// source returns a file that is known to be embedded.
func source(name string) string {
	content, err := sources.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return string(content)
}

// recipe is a run of recipes/NAME.sh. It finds each piece that it is made from in a
// variable of that piece's name, in upper case.
type recipe struct {
	name  string
	from  []*piece
	env   []string
	files fs.FS // if not nil, copied to $SCRATCH/files
}

func (r recipe) script() string {
	return source("recipes/prelude.sh") + source("recipes/"+r.name+".sh")
}

// piece describes the piece that the recipe fills. Comments in scripts are not inputs:
// rewording one should not cost minutes.
func (r recipe) piece(title string, programs ...program) piece {
	inputs := slices.Clone(r.env)
	for line := range strings.Lines(r.script()) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			inputs = append(inputs, line)
		}
	}
	if r.files != nil {
		inputs = append(inputs, contents(r.files)...)
	}
	return piece{name: r.name, title: title, inputs: inputs, from: r.from, programs: programs, fill: r.run}
}

// contents returns the name and content of each file of an embedded tree, which is always readable.
func contents(files fs.FS) []string {
	var all []string
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			content, _ := fs.ReadFile(files, name)
			all = append(all, name, string(content))
		}
		return nil
	})
	return all
}

func (r recipe) run(ctx context.Context, dir, scratch string) error {
	if r.files != nil {
		if err := os.CopyFS(filepath.Join(scratch, "files"), r.files); err != nil {
			return err
		}
	}
	command := exec.CommandContext(ctx, "unshare", "--mount", "--pid", "--mount-proc", "--kill-child", "bash", "-c", r.script(), r.name)
	command.Dir = dir
	command.Env = slices.Concat(command.Environ(), r.env, []string{"SCRATCH=" + scratch})
	for _, p := range r.from {
		command.Env = append(command.Env, strings.ToUpper(p.name)+"="+p.dir)
	}
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := command.CombinedOutput()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("recipes/%s.sh: %w\n%s", r.name, err, lastLines(output))
	}
	return nil
}

func lastLines(output []byte) string {
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}
