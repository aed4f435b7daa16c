package fleet

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"kubestead/api"
	"kubestead/internal/formats"
	"kubestead/internal/managed"
)

// Site is what is applied as one: a cluster, or the Magnum and CCE resources of a file.
type Site struct {
	// Name is the cluster's, and is empty for resources or a file that cannot be read.
	Name string
	// File is a path in the repository.
	File string
	// One of these is set.
	Cluster   *formats.Document
	Resources []managed.Resource

	err error
}

func (s *Site) key() string { return cmp.Or(s.Name, "./"+s.File) }

// file adds the sites of a file. The paths in a SiteConfig start from dir.
func (s *search) file(name, dir string) {
	if !s.firstVisit(name) {
		return
	}
	source := formats.Source{FS: s.checkout, File: name, Dir: dir, Patch: s.patchFor(strings.TrimSuffix(name, path.Ext(name)))}
	file, err := formats.Read(source)
	if err != nil {
		s.fail(name, err)
		return
	}
	seen := map[string]bool{}
	for _, cluster := range file.Clusters() {
		if !seen[cluster] {
			seen[cluster] = true
			site := &Site{Name: cluster, File: name}
			if site.Cluster, site.err = s.load(file, source, cluster); site.err == nil {
				site.Name = site.Cluster.Name // A patch may have given it.
			}
			s.sites = append(s.sites, site)
		}
	}
	if resources, err := managed.FromFile(file); err != nil || len(resources) > 0 {
		s.sites = append(s.sites, &Site{File: name, Resources: resources, err: cmp.Or(err, keepsClusters(resources))})
	}
}

// patchFor returns the patch of a file, or of a cluster, if it has one. A broken link counts, so that it is reported.
func (s *search) patchFor(stem string) string {
	for _, name := range []string{stem + patchSuffix, stem + ".patch.yml"} {
		if _, err := fs.Stat(s, name); err == nil || s.broken[name] {
			s.patches[name] = true
			return name
		}
	}
	return ""
}

func (s *search) load(file *formats.File, source formats.Source, cluster string) (d *formats.Document, err error) {
	if source.Patch == "" && cluster != "" && !s.namesOtherFile(path.Dir(source.File), cluster) {
		if source.Patch = s.patchFor(path.Join(path.Dir(source.File), cluster)); source.Patch != "" {
			if file, err = formats.Read(source); err != nil {
				return nil, err
			}
		}
	}
	if d, err = file.Cluster(cluster); err != nil {
		return nil, err
	}
	return d, s.confine(d)
}

// namesOtherFile reports whether a patch named after a cluster would be that of a file.
func (s *search) namesOtherFile(dir, cluster string) bool {
	for _, extension := range extensions {
		if _, err := fs.Stat(s, path.Join(dir, cluster+extension)); err == nil {
			return true
		}
	}
	return strings.Contains(cluster, "/")
}

// confine refuses each path of a cluster that leaves the checkout, and makes the others paths on this machine.
func (c *checkout) confine(d *formats.Document) error {
	var problems api.Problems
	for field, name := range d.Paths() {
		if err := c.check(path.Clean(*name)); err != nil {
			hint := ""
			if variable := map[string]string{"ssh.privateKey": "KUBESTEAD_SSH_KEY", "artifacts.bundle": "KUBESTEAD_BUNDLE"}[field]; variable != "" {
				hint = "; leave it out, and set " + variable + " for sync"
			}
			problems.Add(field, "cannot be read: %v%s", err, hint)
		}
		*name = filepath.Join(c.root.Name(), *name)
	}
	if d.Cluster.Spec.OpenStack.ClusterCloud != "" {
		problems.Add("openstack.clusterCloud", "would copy a login from this machine's clouds.yaml to the nodes, which a repository may not ask for; "+
			"leave it out, and the cluster gets a credential of its own")
	}
	return d.Locate(problems).Err()
}

// resolve is the place on this machine that a path of the checkout leads to.
func (c *checkout) resolve(name string) (string, error) {
	return filepath.EvalSymlinks(filepath.Join(c.root.Name(), name))
}

// keepsClusters refuses the resources that ask for a cluster to be deleted.
func keepsClusters(resources []managed.Resource) error {
	var problems api.Problems
	for _, d := range resources {
		if cluster, ok := d.Managed.(*api.MagnumCluster); ok && cluster.Common().State == api.Absent {
			problems = append(problems, d.Locate(api.Problems{{Path: "state", Message: "sync never deletes a cluster; use apply for that"}})...)
		}
	}
	return problems.Err()
}
