package cluster

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"golang.org/x/mod/semver"

	"kubestead/api"
	"kubestead/internal/artifacts"
	"kubestead/internal/versions"
)

// settleReleases keeps the recorded ones, unless the file's version or a refresh asks for others.
func (c *Cluster) settleReleases(s *survey, scope Scope) (problems api.Problems) {
	version, was := c.wanted.Spec.Kubernetes.Version, s.record.Components
	known := was.Kubernetes != ""
	// New machines for a backup may well come with a later bundle of its minor release.
	refresh := scope.Refresh || !s.exists && c.bundlePath() != ""
	if known && satisfies(was.Kubernetes, version) {
		if !refresh {
			return nil
		}
		version = cmp.Or(version, semver.MajorMinor("v" + was.Kubernetes)[1:])
	}
	if known {
		if err := checkSkew(was.Kubernetes, version); err != nil {
			problems.Add("kubernetes.version", "%v", err)
			return problems
		}
	}
	wanted, err := c.resolve(version)
	switch {
	case err != nil && c.bundlePath() != "":
		problems.Add("artifacts.bundle", "%v", err)
	case err != nil:
		problems.Add("kubernetes.version", "%v", err)
	case !known || !s.exists:
		s.record.Components = wanted
	case wanted == was || semver.Compare("v"+wanted.Kubernetes, "v"+was.Kubernetes) < 0: // a refresh never goes back
	case !s.record.Served || scope.restore != nil || scope.InfrastructureOnly:
		problems.Add("kubernetes.version", "the cluster has %s, and only a whole apply of a finished cluster can upgrade it", was.Kubernetes)
	default:
		s.upgradeFrom, s.record.Components = &was, wanted
	}
	return problems
}

// checkSkew allows the next minor release at most. version may be a minor release alone.
func checkSkew(running, version string) error {
	from, to := "v"+running, "v"+strings.TrimPrefix(version, "v")
	minor := func(v string) int { return versions.Components{Kubernetes: v}.Minor() }
	switch {
	case minor(to) > minor(from)+1:
		return fmt.Errorf("the cluster runs %s, and no minor release may be skipped; go to 1.%d first", running, minor(from)+1)
	case !satisfies(running, version) && semver.Compare(to, from) < 0:
		return fmt.Errorf("the cluster runs %s, or is on its way there, and Kubernetes cannot be downgraded", running)
	}
	return nil
}

// satisfies reports whether a release is one that the file's version allows.
func satisfies(release, version string) bool {
	return version == "" || strings.HasPrefix(release+".", strings.TrimPrefix(version, "v")+".")
}

func (c *Cluster) resolve(version string) (versions.Components, error) {
	bundle, err := c.openBundle()
	switch {
	case err != nil:
		return versions.Components{}, err
	case bundle == nil && version == "":
		return versions.Newest(), nil
	case bundle == nil:
		return versions.For(version)
	case !satisfies(bundle.Components.Kubernetes, version):
		return versions.Components{}, fmt.Errorf("%s holds Kubernetes %s, and %s is wanted", c.bundlePath(), bundle.Components.Kubernetes, version)
	}
	return bundle.Components, nil
}

func (c *Cluster) bundlePath() string {
	return cmp.Or(c.wanted.Spec.Artifacts.Bundle, os.Getenv("KUBESTEAD_BUNDLE"))
}

// openBundle returns nil if there is to be none.
func (c *Cluster) openBundle() (_ *artifacts.Bundle, err error) {
	if path := c.bundlePath(); c.bundle == nil && path != "" {
		c.bundle, err = artifacts.Open(path)
	}
	return c.bundle, err
}
