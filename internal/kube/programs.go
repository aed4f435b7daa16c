package kube

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/host"
)

// versionQuestions ask each of the named programs that is in place for its version.
func versionQuestions(names ...string) host.Questions {
	questions := host.Questions{
		artifacts.Kubeadm:    `kubeadm version -o short`,
		artifacts.Kubelet:    `kubelet --version`,
		artifacts.Kubectl:    `kubectl version --client`,
		artifacts.Containerd: `command -v ctr containerd-shim-runc-v2 >/dev/null && containerd --version`,
		artifacts.Runc:       `runc --version`,
		artifacts.CNIPlugins: `(cd /opt/cni/bin && ls bridge host-local loopback portmap >/dev/null && echo present)`,
	}
	maps.DeleteFunc(questions, func(name, _ string) bool { return !slices.Contains(names, name) })
	return questions
}

// stagedKubelet waits for the node's turn in an upgrade. In its place, a reboot could start it before the API servers are as new.
const stagedKubelet = "/usr/local/bin/kubelet.next"

// containerd2From is the first minor release of Kubernetes that does not work with containerd 1.
const containerd2From = 36

// installers put the download in $file in its place.
var installers = map[string]string{
	artifacts.Kubeadm:    `place "$file" /usr/local/bin/kubeadm`,
	artifacts.Kubelet:    `if [ -e ` + stampDir + `/` + partKubelet + ` ]; then place "$file" ` + stagedKubelet + `; else place "$file" /usr/local/bin/kubelet; fi`,
	artifacts.Kubectl:    `place "$file" /usr/local/bin/kubectl`,
	artifacts.Runc:       `place "$file" /usr/local/sbin/runc`,
	artifacts.Containerd: `unpack; for p in ctr containerd-shim-runc-v2 containerd; do place "$work/x/bin/$p" "/usr/local/bin/$p"; done`,
	artifacts.CNIPlugins: `unpack; for p in "$work"/x/*; do [ ! -x "$p" ] || place "$p" "/opt/cni/bin/${p##*/}"; done`,
}

// workspace lies beside the destinations, so that a program appears whole, by a rename.
const workspace = `work="/usr/local/.kubestead-$name"
file="$work/download"
rm -rf "$work"; mkdir -p "$work/x"
trap 'rm -rf "$work"' EXIT
unpack() { tar -xzf "$file" -C "$work/x" --no-same-owner; }
place() { own "$2"; chmod 755 "$1"; sync "$1"; mkdir -p "${2%/*}"; mv -f "$1" "$2"; relabel "$2"; }`

// fetch leaves retrying to the engine, for the failures that may pass: those of
// the network (6, 7, 18, 28, 35, 52, 55, 56, 92) and a server's 5xx or 429.
const fetch = `fetch() {
	code=$(curl -fsSL --connect-timeout 10 --speed-limit 1000 --speed-time 60 -w '%{http_code}' -o "$2" -- "$1") || case $?:$code in
		6:* | 7:* | 18:* | 28:* | 35:* | 52:* | 55:* | 56:* | 92:* | 22:5?? | 22:429) exit 75 ;;
		*) exit 1 ;;
	esac
}`

// sha256Of prefers OpenSSL, which uses the processor's SHA instructions where Debian's sha256sum does not.
const sha256Of = `sha256_of() { openssl dgst -sha256 -r <"$1" 2>/dev/null || sha256sum <"$1"; }`

// programsPart installs whichever of the programs the image lacks. The runtime's come with
// containerdPart, so that it can start and fetch images meanwhile.
func (p *planner) programsPart(n *Node, after ...engine.Need) part {
	names := []string{artifacts.Kubeadm, artifacts.Kubelet, artifacts.CNIPlugins}
	if n.controlPlane() {
		names = append(names, artifacts.Kubectl)
	}
	return part{name: partPrograms, settings: settings(p.components.Kubernetes), after: after, script: func(ctx context.Context, l *Link) (*host.Script, error) {
		found, err := l.Host.Ask(ctx, versionQuestions(names...))
		if err != nil {
			return nil, err
		}
		return new(host.Script), p.installAll(ctx, n, p.lackingPrograms(l, found))
	}}
}

// lackingPrograms goes by the answers to versionQuestions, and leaves out those that were not asked.
func (p *planner) lackingPrograms(l *Link, found map[string]string) []artifacts.File {
	return slices.DeleteFunc(artifacts.Files(p.components, l.State.System.Arch, p.spec.Artifacts.BaseURL), func(f artifacts.File) bool {
		says, asked := found[f.Name]
		return !asked || p.inPlace(f, says)
	})
}

func (p *planner) installAll(ctx context.Context, n *Node, files []artifacts.File) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, f := range files {
		// Each retries alone, so that one failure does not repeat the others' downloads.
		group.Go(func() error {
			return engine.Retry(ctx, func(ctx context.Context) error { return p.install(ctx, n, f) })
		})
	}
	return group.Wait()
}

var containerdVersion = regexp.MustCompile(` v?(\d+)\.(\d+)\.`)

// inPlace wants Kubernetes' programs exactly, and keeps any runtime that is new enough.
func (p *planner) inPlace(f artifacts.File, says string) bool {
	switch f.Name {
	case artifacts.Kubeadm, artifacts.Kubelet, artifacts.Kubectl:
		return slices.Contains(strings.Fields(says), "v"+f.Version)
	case artifacts.Containerd:
		major, minor := parseContainerdVersion(says)
		return major > 1 || major == 1 && minor >= 6 && p.components.Minor() < containerd2From
	}
	return says != ""
}

func parseContainerdVersion(says string) (major, minor int) {
	if m := containerdVersion.FindStringSubmatch(says); m != nil {
		major, _ = strconv.Atoi(m[1])
		minor, _ = strconv.Atoi(m[2])
	}
	return major, minor
}

func (p *planner) install(ctx context.Context, n *Node, f artifacts.File) error {
	l := n.Link.Get()
	if p.Bundle == nil {
		engine.Report(ctx, "downloading %s", f.Name)
		if err := p.checksums.download(ctx, l.Host, f); err != nil {
			return fmt.Errorf("downloading %s: %w", f.URL, err)
		}
		return nil
	}
	member, err := p.Bundle.File(f.Name, l.State.System.Arch)
	if err != nil {
		return err
	}
	s := new(host.Script).Set("name", f.Name).Shell(workspace).Shell(`cat >"$file"`).Shell(installers[f.Name])
	if err := p.relay.deliver(ctx, n, f.Name, member, s); err != nil {
		return fmt.Errorf("sending %s: %w", f.Name, err)
	}
	return nil
}

// checksums are the published ones that any node has fetched, by the file's URL.
type checksums struct {
	known    sync.Map
	fetching singleflight.Group
}

// of joins a node that is already fetching. That one's failure may be its own, so the others then try for themselves.
func (c *checksums) of(ctx context.Context, h *host.Host, f artifacts.File) (string, error) {
	own := false
	sum, err, _ := c.fetching.Do(f.URL, func() (any, error) {
		own = true
		return c.fetch(ctx, h, f)
	})
	if err != nil && !own {
		return c.fetch(ctx, h, f)
	}
	return sum.(string), err
}

func (c *checksums) fetch(ctx context.Context, h *host.Host, f artifacts.File) (string, error) {
	if sum, ok := c.known.Load(f.URL); ok {
		return sum.(string), nil
	}
	list, err := h.Run(ctx, fetching(f, f.ChecksumURL).Shell(`cat "$file"`))
	if err != nil {
		return "", fmt.Errorf("its checksum, %s: %w", f.ChecksumURL, err)
	}
	sum, err := artifacts.ParseChecksum([]byte(list), f)
	if err == nil {
		c.known.Store(f.URL, sum)
	}
	return sum, err
}

func fetching(f artifacts.File, url string) *host.Script {
	return new(host.Script).Set("name", f.Name).Set("url", url).Shell(workspace).Shell(withProxy).Shell(fetch).Shell(`fetch "$url" "$file"`)
}

// download has nodes fetch both the file and its checksum, since the user's
// computer may reach neither.
func (c *checksums) download(ctx context.Context, h *host.Host, f artifacts.File) error {
	sum, err := c.of(ctx, h, f)
	if err != nil {
		return err
	}
	_, err = h.Run(ctx, fetching(f, f.URL).Set("published", sum).Shell(sha256Of).Shell(`got=$(sha256_of "$file")
[ "${got%% *}" = "$published" ] || { echo "its SHA-256 is ${got%% *}, not the published $published; it was not installed" >&2; exit 1; }`).Shell(installers[f.Name]))
	return err
}
