// Command packaging makes a release: an archive for each platform, deb and rpm packages for Linux, and their checksums.
// `make dist` runs it, from the top of the checkout.
package main

import (
	"crypto/sha256"
	"debug/buildinfo"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing/fstest"
	"time"
)

// prefix starts the name of every file of a release. The Ansible collection's has a hyphen.
const prefix = "kubestead_"

// release is one run's settings.
type release struct {
	dir, nfpm string
}

func main() {
	var r release
	flag.StringVar(&r.dir, "to", "dist", "the directory to write to")
	flag.StringVar(&r.nfpm, "nfpm", "nfpm", "the packager")
	flag.Parse()
	log.SetFlags(0)
	if err := r.make(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (r release) make(platforms []string) error {
	if err := os.MkdirAll(r.dir, 0o777); err != nil {
		return err
	}
	// The checksums must not vouch for an earlier release.
	for _, old := range r.files() {
		if err := os.Remove(old); err != nil {
			return err
		}
	}
	for _, platform := range platforms {
		log.Print(platform)
		system, arch, _ := strings.Cut(platform, "/")
		if err := r.makeFor(system, arch); err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
	}
	var sums strings.Builder
	for _, file := range r.files() {
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), filepath.Base(file))
	}
	return os.WriteFile(filepath.Join(r.dir, "SHA256SUMS"), []byte(sums.String()), 0o666)
}

func (r release) files() []string {
	files, _ := filepath.Glob(filepath.Join(r.dir, prefix+"*")) // a directory named like a bad pattern has none
	return files
}

func (r release) makeFor(system, arch string) error {
	staging, err := os.MkdirTemp("", "kubestead-dist")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	program := filepath.Join(staging, "kubestead")
	if system == "windows" {
		program += ".exe"
	}
	build := []string{"go", "build", "-buildvcs=true", "-trimpath", "-ldflags=-s -w", "-o", program, "./cmd/kubestead"}
	if err := run(build, "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0"); err != nil {
		return err
	}
	version, committed, err := stampOf(program)
	if err != nil {
		return err
	}
	extras, err := companions(version, committed)
	if err == nil {
		err = os.CopyFS(staging, extras)
	}
	if err != nil {
		return err
	}
	binary, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	contents := maps.Clone(extras)
	contents[filepath.Base(program)] = &fstest.MapFile{Data: binary, Mode: 0o755}

	name := prefix + version + "_" + system + "_" + arch
	path := filepath.Join(r.dir, name)
	if system == "windows" {
		return writeZip(path+".zip", under(name, contents, committed))
	}
	if err := writeTarGz(path+".tar.gz", under(name, contents, committed)); err != nil || system != "linux" {
		return err
	}
	for _, format := range []string{".deb", ".rpm"} {
		pack := []string{r.nfpm, "package", "--config", "packaging/nfpm.yaml", "--target", path + format}
		if err := run(pack, "STAGING="+staging, "VERSION="+version, "ARCH="+arch, fmt.Sprint("SOURCE_DATE_EPOCH=", committed.Unix())); err != nil {
			return err
		}
	}
	return nil
}

// stampOf reads what the Go toolchain made of the checkout, so that the files' names agree with `kubestead version`.
func stampOf(program string) (version string, committed time.Time, _ error) {
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return "", committed, err
	}
	for _, setting := range info.Settings {
		if version, tagged := strings.CutPrefix(info.Main.Version, "v"); tagged && setting.Key == "vcs.time" {
			committed, err = time.Parse(time.RFC3339, setting.Value)
			return version, committed, err
		}
	}
	return "", committed, fmt.Errorf("the program has the version %s; a release is made from a Git clone", info.Main.Version)
}

func run(args []string, environment ...string) error {
	command := exec.Command(args[0], args[1:]...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), environment...), os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w", strings.Join(args, " "), err)
	}
	return nil
}
