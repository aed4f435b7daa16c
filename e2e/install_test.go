//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// installedVariable tells the test inside the sandbox where the programs are.
const installedVariable = "KUBESTEAD_E2E_INSTALLED"

// TestInstalled builds a cluster with the program as each kind of user gets it. It takes what is committed.
func TestInstalled(t *testing.T) {
	longTest(t)
	// The sandbox has no way to the module proxy.
	if os.Getenv(installedVariable) == "" {
		t.Setenv(installedVariable, install(t))
	}
	if !inSandbox(t) {
		return
	}
	for way, dir := range map[string]string{"deb": "root/usr/bin", "go": "gobin"} {
		t.Run(way, func(t *testing.T) {
			program := filepath.Join(os.Getenv(installedVariable), dir, "kubestead")
			home := t.TempDir()
			t.Chdir(home)
			run := func(line string) outcome {
				return execute([]string{"HOME=" + home, "XDG_CACHE_HOME=" + home, "KUBECONFIG="}, "", append([]string{program}, strings.Fields(line)...)...)
			}
			run("version").expect(t, 0, "kubestead v")
			run("init --image debian-12-kube --flavor m1.xlarge --control-planes 1 --workers 0 --allow-api everyone --allow-ssh everyone --name " + way).ok(t)
			run("apply --yes").expect(t, 0, way+" is ready")
			run("kubeconfig --merge").ok(t)
			execute(nil, "", "kubectl", "--kubeconfig", ".kube/config", "get", "nodes").expect(t, 0, way+"-cp-1", " Ready")
			run("destroy --yes").expect(t, 0, way+" is gone")
		})
	}
}

// install fills a new directory from a clone, which is gone before the programs run:
// root/ has the deb's files, and gobin/ what `go install` makes.
func install(t *testing.T) string {
	t.Helper()
	checkout, err := filepath.Abs("..")
	must(t, err)
	dir := t.TempDir()
	clone, dist, root := filepath.Join(dir, "clone"), filepath.Join(dir, "dist"), filepath.Join(dir, "root")
	execute(nil, "", "git", "clone", "--quiet", "file://"+checkout, clone).ok(t)
	execute([]string{"GOBIN=" + filepath.Join(dir, "gobin")}, "", "go", "-C", clone, "install", "-buildvcs=true", "./cmd/kubestead").ok(t)
	execute(nil, "", "make", "-C", clone, "dist", "DIST="+dist, "PLATFORMS=linux/"+runtime.GOARCH).ok(t)
	must(t, os.RemoveAll(clone))

	execute(nil, "", "sh", "-c", `cd "$0" && sha256sum --check SHA256SUMS && dpkg-deb --extract ./*.deb "$1"`, dist, root).expect(t, 0, ".deb: OK", ".rpm: OK", ".tar.gz: OK")
	for _, file := range []string{"man/man1/kubestead-apply.1.gz", "bash-completion/completions/kubestead", "zsh/vendor-completions/_kubestead"} {
		_, err := os.Stat(filepath.Join(root, "usr/share", file))
		must(t, err)
	}
	return dir
}
