package images

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"kubestead/internal/versions"
	"kubestead/sandbox/tools"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestConcurrentBuildsFillEachPieceOnce(t *testing.T) {
	dir := t.TempDir()
	var fills atomic.Int32
	build := func() (progress string) {
		var out strings.Builder
		c := newCache(dir, &out)
		first := c.add(piece{name: "first", fill: func(_ context.Context, dir, _ string) error {
			fills.Add(1)
			return os.WriteFile(filepath.Join(dir, "file"), nil, 0o644)
		}})
		second := c.add(piece{name: "second", from: []*piece{first}, fill: func(_ context.Context, dir, _ string) error {
			fills.Add(1)
			return os.Link(first.path("file"), filepath.Join(dir, "file"))
		}})
		err := c.build(t.Context())
		if _, missing := os.Stat(second.path("file")); err != nil || missing != nil {
			t.Error(err, missing)
		}
		return out.String()
	}
	var builds sync.WaitGroup
	for range 4 {
		builds.Go(func() { build() })
	}
	builds.Wait()
	if progress := build(); progress != "" || fills.Load() != 2 {
		t.Errorf("%d fills; a warm build printed %q", fills.Load(), progress)
	}
}

func TestFailureStopsTheRestAndCachesNothing(t *testing.T) {
	c := newCache(t.TempDir(), nil)
	broken := errors.New("broken")
	failing := c.add(piece{name: "failing", fill: func(_ context.Context, dir, _ string) error {
		return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o644), broken)
	}})
	c.add(piece{name: "dependent", from: []*piece{failing}})
	c.add(piece{name: "slow", fill: func(ctx context.Context, _, _ string) error {
		<-ctx.Done()
		return ctx.Err()
	}})
	err := c.build(t.Context())
	if left, _ := filepath.Glob(c.dir + "/*.partial"); !errors.Is(err, broken) || len(c.missing()) != 3 || len(left) > 0 {
		t.Errorf("got %v, with %d pieces missing and %v left", err, len(c.missing()), left)
	}
}

func TestKilledBuildIsNotReused(t *testing.T) {
	c := newCache(t.TempDir(), nil)
	p := c.add(piece{name: "p", fill: func(context.Context, string, string) error { return nil }})
	check(t, os.MkdirAll(p.dir+".partial/piece/half", 0o755))
	check(t, c.build(t.Context()))
	if left, err := os.ReadDir(p.dir); err != nil || len(left) > 0 {
		t.Errorf("the piece holds %v, %v", left, err)
	}
}

func TestWaitingForALockCanBeCancelled(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	held, err := lockFile(t.Context(), path)
	check(t, err)
	defer held.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := lockFile(ctx, path); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEveryInputChangesTheKey(t *testing.T) {
	c := newCache("/cache", nil)
	a, b := c.add(piece{inputs: []string{"a"}}), c.add(piece{inputs: []string{"b"}})
	seen := map[string]bool{}
	for _, r := range []recipe{
		{name: "apt"},
		{name: "apt", env: []string{"A=1"}},
		{name: "apt", from: []*piece{a}},
		{name: "apt", from: []*piece{b}},
		{name: "apt", files: fstest.MapFS{"d/f": {Data: []byte("1")}}},
		{name: "apt", files: fstest.MapFS{"d/f": {Data: []byte("2")}}},
		{name: "apt", files: fstest.MapFS{"d/g": {Data: []byte("2")}}},
	} {
		dir := c.add(r.piece("")).dir
		if seen[dir] || dir != c.add(r.piece("")).dir {
			t.Errorf("%+v: the key %s is shared or unstable", r, dir)
		}
		seen[dir] = true
	}
}

func TestPrepareRefusesBeforeBuilding(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	cache := filepath.Join(t.TempDir(), "cache")
	for want, options := range map[string]Options{
		`(?s)needs micromamba.*needs go.*apt-get install .*gcc .*mmdebstrap$`: {CacheDir: cache, Source: Packages},
		`apt-get install (debian-archive-keyring )?mmdebstrap$`:               {CacheDir: cache, Source: Upstream},
		`no source "conda"; use upstream or packages`:                         {CacheDir: cache, Source: "conda"},
		`up to 1.34, and 1.38.\d+; for 1.35.\d+ use the source upstream`:      {CacheDir: cache, Source: Packages, Kubernetes: []string{"1.34", "1.35"}},
		`1.34 is given twice`: {CacheDir: cache, Source: Upstream, Kubernetes: []string{"1.34", "v1.34.1"}},
		`without colons`:      {CacheDir: cache + ":2", Source: Packages},
	} {
		if _, err := Prepare(t.Context(), options); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("got %v, want %s", err, want)
		}
		if _, err := os.Stat(options.CacheDir); err == nil {
			t.Errorf("%+v: the cache was made", options)
		}
	}
}

func TestSeedSharesAllButTheDatabases(t *testing.T) {
	image, guest := Image{seed: t.TempDir()}, filepath.Join(t.TempDir(), "a guest's dir")
	shared := map[string]bool{"content/blobs/1": true, "snapshotter/snapshots/1/fs/bin/sh": true, "snapshotter/metadata.db": false, "bolt/meta.db": false}
	for path := range shared {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(image.seed, path)), 0o755))
		check(t, os.WriteFile(filepath.Join(image.seed, path), []byte(path), 0o644))
	}
	check(t, os.Mkdir(guest, 0o755))
	check(t, image.Seed(guest))
	for path, want := range shared {
		original, err := os.Stat(filepath.Join(image.seed, path))
		check(t, err)
		seeded, err := os.Stat(filepath.Join(guest, path))
		check(t, err)
		if os.SameFile(original, seeded) != want || seeded.Size() != int64(len(path)) {
			t.Errorf("%s: %d bytes, shared: %t", path, seeded.Size(), !want)
		}
	}
}

func TestToolsArePinnedToReleases(t *testing.T) {
	c := packagesComponents(versions.Newest(), tools.Newest)
	for _, version := range []string{strings.TrimSuffix(c.Etcd, "-0"), c.CoreDNS, c.Containerd, c.Flannel, c.CSIProvisioner, c.CSIResizer} {
		if !regexp.MustCompile(`^\d+\.\d+\.\d+$`).MatchString(version) {
			t.Errorf("%q is not a release", version)
		}
	}
}

func TestTheNewestKubernetesIsPinned(t *testing.T) {
	if pinned := tools.Newest.Version(tools.Kubernetes); pinned != versions.Newest().Kubernetes {
		t.Errorf("the sandbox builds %s, but the newest is %s", pinned, versions.Newest().Kubernetes)
	}
}

func TestBundlesShareTheirTools(t *testing.T) {
	c := newCache("/cache", nil)
	rows, err := Releases([]string{"1.33", "1.34", versions.Newest().Kubernetes})
	check(t, err)
	for _, row := range rows {
		_, err := c.bundle(Packages, row, c.debian())
		check(t, err)
	}
	counts := map[string]int{}
	for _, p := range c.pieces {
		counts[p.name]++
	}
	if counts["tools"] != 1 || counts["kubernetes"] != 3 || counts["bundle"] != 3 {
		t.Errorf("the pieces are %v", counts)
	}
}
