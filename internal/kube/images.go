package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/host"
)

// parallelImages stays well inside sshd's ten sessions for each connection.
const parallelImages = 3

// pullAheadTime keeps a stalled registry from holding up the end of the run.
const pullAheadTime = time.Minute

// stock is what a plan knows of one node's images.
type stock struct {
	// done is when the node has the programs and images that were planned so far.
	done engine.Need
	// wanted are all that the plan may ask for. Only these are checked, since each check takes containerd a while.
	wanted []artifacts.Image
	// present are those that the node had when it was first asked, and those brought since.
	present []string
}

func (s *stock) lacking(images []artifacts.Image) []artifacts.Image {
	return slices.DeleteFunc(slices.Clone(images), func(i artifacts.Image) bool { return slices.Contains(s.present, i.Ref) })
}

// want notes those of the images that are for a node of this kind, and returns them.
func (p *planner) want(n *Node, images []artifacts.Image) []artifacts.Image {
	images = slices.DeleteFunc(slices.Clone(images), func(i artifacts.Image) bool { return i.ControlPlaneOnly && !n.controlPlane() })
	p.stocks[n].wanted = append(p.stocks[n].wanted, images...)
	return images
}

func (p *planner) image(name string) artifacts.Image {
	return artifacts.ImageNamed(p.components, p.spec.Artifacts.ImageRepository, name)
}

// coreImagesPart brings the node's images before any pod wants them: all at
// once, which the kubelet would not do, and with errors that name the image.
func (p *planner) coreImagesPart(n *Node, after ...engine.Need) part {
	all := artifacts.Images(p.components, p.spec.Artifacts.ImageRepository)
	return p.imagesPart(partImages, n, slices.DeleteFunc(all, func(i artifacts.Image) bool { return i.Optional }), after...)
}

// planFirstImages brings what a founder needs to start etcd and an API server, so that the others can arrive while those start.
func (p *planner) planFirstImages(n *Node, after ...engine.Need) engine.Need {
	first := p.want(n, []artifacts.Image{p.image(artifacts.APIServer), p.image(artifacts.Etcd), p.image(artifacts.Pause)})
	return p.g.Do(engine.Step{Name: n.Name + ": first images", Needs: append(after, n.Link)}, func(ctx context.Context) error {
		return p.bringAll(ctx, n, first)
	})
}

// PullAhead has a new cluster's nodes pull an add-on's images while they wait for the control plane. The add-on
// does not wait for that, and a failure is left for the kubelet to meet, which may have a login that ctr lacks.
func (p *Planned) PullAhead(addon string, images []artifacts.Image) {
	if p.Bundle != nil || p.Record.Served {
		return
	}
	for _, n := range p.Nodes {
		stock, wanted := p.stocks[n], p.want(n, images)
		step := engine.Step{Name: n.Name + ": pull " + addon, Needs: []engine.Need{stock.done, n.Link}, Waits: true}
		stock.done = p.g.Do(step, func(ctx context.Context) error {
			pulling, stop := context.WithTimeout(ctx, pullAheadTime)
			defer stop()
			for _, image := range stock.lacking(wanted) {
				_ = p.bring(pulling, n, image)
			}
			return ctx.Err()
		})
	}
}

// Bring plans that the nodes get an add-on's images from the bundle. Without one, they are pulled.
func (p *Planned) Bring(addon string, images []artifacts.Image) engine.Need {
	if p.Bundle == nil {
		return nil
	}
	var brought []engine.Need
	for _, n := range p.Nodes {
		// One add-on at a time, for sshd's sake.
		stock := p.stocks[n]
		stock.done = engine.All(stock.done, p.converge(n, p.imagesPart(partImages+"-"+addon, n, images, stock.done)))
		brought = append(brought, stock.done)
	}
	return engine.All(brought...)
}

func refsOf(images []artifacts.Image) []string {
	refs := make([]string, len(images))
	for i, image := range images {
		refs[i] = image.Ref
	}
	return refs
}

func (p *planner) imagesPart(name string, n *Node, images []artifacts.Image, after ...engine.Need) part {
	images = p.want(n, images)
	return part{name: name, settings: settings(refsOf(images)), after: after, script: func(ctx context.Context, _ *Link) (*host.Script, error) {
		return new(host.Script), p.bringAll(ctx, n, images)
	}}
}

// bringAll brings those images that the node lacks. The calls for one node must come in turn, since the first lists for all.
func (p *planner) bringAll(ctx context.Context, n *Node, images []artifacts.Image) error {
	stock := p.stocks[n]
	if stock.present == nil {
		check := []string{"ctr", "-n", "k8s.io", "images", "check", "-q"}
		for _, image := range stock.wanted {
			check = append(check, fmt.Sprintf("name==%q", image.Ref))
		}
		listed, err := n.Link.Get().Host.Run(ctx, host.Command(check...))
		if err != nil {
			return err
		}
		stock.present = strings.Fields(listed)
	}
	images = stock.lacking(images)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelImages)
	for _, image := range images {
		group.Go(func() error {
			if err := engine.Retry(ctx, func(ctx context.Context) error { return p.bring(ctx, n, image) }); err != nil {
				return fmt.Errorf("%s: %w", image.Ref, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	stock.present = append(stock.present, refsOf(images)...)
	return nil
}

func (p *planner) bring(ctx context.Context, n *Node, image artifacts.Image) error {
	l, s := n.Link.Get(), new(host.Script).Set("image", image.Ref)
	if p.Bundle == nil {
		// ctr takes a password only as an argument, where all could see it. The kubelet pulls instead.
		if slices.ContainsFunc(p.spec.Registries, hasLogin) {
			return nil
		}
		engine.Report(ctx, "pulling %s", image.Name)
		_, err := l.Host.Run(ctx, s.Shell(withProxy).Shell(`said=$(ctr -n k8s.io images pull --hosts-dir `+registryHostsDir+` "$image" 2>&1 >/dev/null) || {
	printf '%s\n' "$said" | tail -n 1 >&2
	case $said in *"not found"* | *denied* | *nauthorized* | *x509*) exit 1 ;; *) exit 75 ;; esac
}`))
		return err
	}
	member, err := p.Bundle.Image(image.Name, l.State.System.Arch)
	if err != nil {
		return err
	}
	// The pin keeps the kubelet from collecting an image that it could not pull again.
	s.Set("bundled", artifacts.ImageNamed(p.components, "", image.Name).Ref).Shell(`ctr -n k8s.io images import - >/dev/null
[ "$bundled" = "$image" ] || ctr -n k8s.io images tag --force "$bundled" "$image" >/dev/null
ctr -n k8s.io images label "$image" io.cri-containerd.pinned=pinned >/dev/null`)
	return p.relay.deliver(ctx, n, image.Name, member, s)
}

// withImage is shell code that defines `with_image IMAGE COMMAND...`, which runs a command in a directory that has the
// image's files. That gives programs which the node lacks, of the very release that it runs, with no container.
const withImage = `with_image() (
	root=$(mktemp -d /run/kubestead-image.XXXXXX)
	trap 'cd /; ctr -n k8s.io images unmount --rm "$root" >/dev/null; rmdir "$root"' EXIT
	ctr -n k8s.io images mount "$1" "$root" >/dev/null
	cd "$root"; shift
	"$@"
)`
