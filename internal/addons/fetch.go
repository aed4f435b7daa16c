package addons

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
)

const (
	fetchTime       = 3 * time.Minute
	largestDownload = 128 << 20
	chartMediaType  = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
)

// fetchChart downloads a chart to this computer. Helm's own downloader would bring its plugin runtime along.
func fetchChart(ctx context.Context, c api.Chart) (*chart.Chart, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	fetch := fromRepository
	if c.Repository == "" {
		fetch = fromRegistry
	}
	archive, err := fetch(ctx, c)
	if err != nil {
		return nil, fmt.Errorf("fetching the chart %s: %w", c.Chart, err)
	}
	return loader.LoadArchive(bytes.NewReader(archive))
}

// pickVersion returns the index of the version itself, else of the newest in the range. No version is any release.
func pickVersion(offered []string, version string) (int, error) {
	if i := slices.Index(offered, version); i >= 0 && version != "" {
		return i, nil
	}
	allowed, err := semver.NewConstraint(cmp.Or(version, "*"))
	if err != nil {
		return 0, fmt.Errorf("%q is neither a version nor a range", version)
	}
	best, newest := -1, new(semver.Version)
	for i, text := range offered {
		if v, err := semver.NewVersion(text); err == nil && allowed.Check(v) && (best < 0 || v.GreaterThan(newest)) {
			best, newest = i, v
		}
	}
	if best < 0 {
		return 0, fmt.Errorf("none of its %d versions is %s", len(offered), allowed)
	}
	return best, nil
}

func fromRepository(ctx context.Context, c api.Chart) ([]byte, error) {
	base, err := url.Parse(c.Repository)
	if err != nil {
		return nil, err
	}
	at := base.JoinPath("index.yaml")
	text, err := download(ctx, at)
	if err != nil {
		return nil, err
	}
	var index struct {
		Entries map[string][]struct {
			Version, Digest string
			URLs            []string
		}
	}
	if err := yaml.Unmarshal(text, &index); err != nil {
		return nil, fmt.Errorf("%s is not a chart repository's index: %w", at.Redacted(), err)
	}
	var offered []string
	for _, entry := range index.Entries[c.Chart] {
		offered = append(offered, entry.Version)
	}
	if len(offered) == 0 {
		return nil, fmt.Errorf("%s does not list it", at.Redacted())
	}
	i, err := pickVersion(offered, c.Version)
	if err != nil {
		return nil, err
	}
	entry := index.Entries[c.Chart][i]
	if len(entry.URLs) == 0 {
		return nil, fmt.Errorf("the index gives no URL for %s", entry.Version)
	}
	if strings.HasPrefix(entry.URLs[0], "oci://") {
		return fromRegistry(ctx, api.Chart{Chart: entry.URLs[0], Version: entry.Version})
	}
	if at, err = at.Parse(entry.URLs[0]); err != nil {
		return nil, err
	}
	archive, err := download(ctx, at)
	if sum := fmt.Sprintf("%x", sha256.Sum256(archive)); err == nil && entry.Digest != "" && sum != strings.TrimPrefix(entry.Digest, "sha256:") {
		return nil, fmt.Errorf("%s has the SHA-256 %s, but the index says %s", at.Redacted(), sum, entry.Digest)
	}
	return archive, err
}

func download(ctx context.Context, at *url.URL) ([]byte, error) {
	body, err := artifacts.Fetch(ctx, at.String())
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return readDownload(body)
}

func readDownload(content io.Reader) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(content, largestDownload+1))
	if len(body) > largestDownload {
		return nil, fmt.Errorf("a download is larger than the limit of %d MiB", largestDownload>>20)
	}
	return body, engine.Passing(err)
}

// fromRegistry takes logins from Docker's or Podman's configuration.
func fromRegistry(ctx context.Context, c api.Chart) ([]byte, error) {
	options := []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}
	ref, err := name.ParseReference(strings.TrimPrefix(c.Chart, "oci://"), name.WithDefaultTag(""))
	if err != nil {
		return nil, err
	}
	if ref.Identifier() == "" {
		tags, err := remote.List(ref.Context(), options...)
		if err != nil {
			return nil, err
		}
		// A tag cannot hold the + of a version.
		offered := make([]string, len(tags))
		for i, tag := range tags {
			offered[i] = strings.ReplaceAll(tag, "_", "+")
		}
		i, err := pickVersion(offered, c.Version)
		if err != nil {
			return nil, err
		}
		ref = ref.Context().Tag(tags[i])
	}
	artifact, err := remote.Image(ref, options...)
	if err != nil {
		return nil, err
	}
	layers, err := artifact.Layers()
	if err != nil {
		return nil, err
	}
	for _, layer := range layers {
		if mediaType, _ := layer.MediaType(); mediaType == chartMediaType {
			content, err := layer.Compressed()
			if err != nil {
				return nil, err
			}
			defer content.Close()
			return readDownload(content)
		}
	}
	return nil, fmt.Errorf("%s is not a chart", ref)
}
