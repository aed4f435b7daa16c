package artifacts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"golang.org/x/sync/errgroup"

	"kubestead/internal/versions"
)

const parallelDownloads = 6

// BuildOptions says what goes into a bundle and where it comes from.
type BuildOptions struct {
	Components    versions.Components
	Architectures []string
	// BaseURL and ImageRepository name mirrors, as for Files and Images. The bundle's
	// images have their upstream names wherever they came from.
	BaseURL         string
	ImageRepository string
	Output          string
	// Progress, if set, is called with a name such as "kubelet (amd64)" when that
	// member has been downloaded and checked. Calls do not overlap.
	Progress func(name string)
}

// Build downloads every file and image, checks each against its published checksum or
// digest, and writes a bundle. On failure Output is left as it was.
// Registry logins come from Docker's or Podman's configuration.
func Build(ctx context.Context, o BuildOptions) error {
	architectures := slices.Compact(slices.Sorted(slices.Values(o.Architectures)))
	if err := checkArchitectures(architectures); err != nil {
		return err
	}
	writer, err := NewWriter(o.Output, o.Components, architectures)
	if err != nil {
		return err
	}
	defer writer.Close()

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	var reporting sync.Mutex
	start := func(member, arch string, download func() error) {
		label := fmt.Sprintf("%s (%s)", member, arch)
		group.Go(func() error {
			if err := download(); err != nil {
				return fmt.Errorf("%s: %w", label, err)
			}
			if o.Progress != nil {
				reporting.Lock()
				defer reporting.Unlock()
				o.Progress(label)
			}
			return nil
		})
	}
	for _, arch := range architectures {
		for _, file := range Files(o.Components, arch, o.BaseURL) {
			start(file.Name, arch, func() error { return downloadFile(ctx, writer, file, arch) })
		}
		for _, image := range Images(o.Components, o.ImageRepository) {
			start(image.Name, arch, func() error {
				if err := downloadImage(ctx, writer, image, arch); err != nil {
					return fmt.Errorf("pulling %s: %w", image.Ref, err)
				}
				return nil
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return writer.Commit()
}

func checkArchitectures(architectures []string) error {
	known := strings.Join(Architectures(), ", ")
	if len(architectures) == 0 {
		return errors.New("a bundle needs an architecture; choose from " + known)
	}
	for _, arch := range architectures {
		if !slices.Contains(Architectures(), arch) {
			return fmt.Errorf("the architecture %q is not supported; choose from %s", arch, known)
		}
	}
	return nil
}

func downloadFile(ctx context.Context, writer *Writer, file File, arch string) error {
	var list bytes.Buffer
	if err := get(ctx, file.ChecksumURL, &list); err != nil {
		return err
	}
	want, err := ParseChecksum(list.Bytes(), file)
	if err != nil {
		return err
	}
	got, err := writer.AddFile(file.Name, arch, func(out io.Writer) error { return get(ctx, file.URL, out) })
	if err != nil {
		return err
	}
	if got != want {
		return fmt.Errorf("%s has the SHA-256 %s, but its published checksum is %s; try again, and check the mirror or proxy if it persists", file.Asset(), got, want)
	}
	return nil
}

func downloadImage(ctx context.Context, writer *Writer, image Image, arch string) error {
	ref, err := name.ParseReference(image.Ref)
	if err != nil {
		return err
	}
	content, err := remote.Image(ref, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
	if err != nil {
		return err
	}
	// A mirror filled by `docker push` has one platform under the tag, whichever is asked for.
	config, err := content.ConfigFile()
	if err != nil {
		return err
	}
	if config.Architecture != arch {
		return fmt.Errorf("the registry has it only for %s; copy it there with all its platforms", config.Architecture)
	}
	return writer.AddImage(image.Name, arch, content)
}
