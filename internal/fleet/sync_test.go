package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kubestead/api"
	"kubestead/internal/engine"
)

// files are contents by path. One that starts with -> is a link, and an empty one is removed.
type files map[string]string

type remote struct {
	t   *testing.T
	dir string
}

func newRemote(t *testing.T, first files) remote {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	r := remote{t, t.TempDir()}
	r.git("init", "--initial-branch=main")
	r.commit(first)
	return r
}

func (r remote) git(args ...string) string {
	r.t.Helper()
	command := exec.Command("git", append([]string{"-C", r.dir, "-c", "user.name=test", "-c", "user.email=test@example.net"}, args...)...)
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := command.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (r remote) commit(changes files) string {
	r.t.Helper()
	for name, content := range changes {
		path := filepath.Join(r.dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.RemoveAll(path))
		if target, isLink := strings.CutPrefix(content, "->"); isLink {
			err = errors.Join(err, os.Symlink(target, path))
		} else if content != "" {
			err = errors.Join(err, os.WriteFile(path, []byte(content), 0o666))
		}
		if err != nil {
			r.t.Fatal(err)
		}
	}
	r.git("add", "--all")
	r.git("commit", "--message=change")
	return r.git("rev-parse", "HEAD")
}

// outcome is what one round said and did.
type outcome struct {
	t        *testing.T
	err      error
	statuses []Status
	notes    string
	sites    map[string]*Site
}

func (r remote) once(o Options) *outcome {
	got := &outcome{t: r.t, sites: map[string]*Site{}}
	var mu sync.Mutex
	apply := o.Apply
	o.Apply = func(ctx context.Context, site *Site, approve func([]engine.Change) error) ([]engine.Change, error) {
		mu.Lock()
		got.sites[site.Name] = site
		mu.Unlock()
		if apply == nil {
			return nil, nil
		}
		return apply(ctx, site, approve)
	}
	o.Repository, o.Once, o.Parallel = r.dir, true, max(o.Parallel, 2)
	o.Report = func(s Status) { got.statuses = append(got.statuses, s) }
	o.Note = func(note string) { got.notes += note + "\n" }
	got.err = Sync(r.t.Context(), o)
	return got
}

// is checks each site's FILE:NAME=STATE, and that the run failed if and only if a site did.
func (o *outcome) is(want ...string) *outcome {
	o.t.Helper()
	var got []string
	for _, s := range o.statuses {
		got = append(got, fmt.Sprintf("%s:%s=%s", s.File, s.Name, s.State))
	}
	slices.Sort(got)
	slices.Sort(want)
	failed := slices.ContainsFunc(o.statuses, func(s Status) bool { return s.Error != "" })
	if !slices.Equal(got, want) || failed != (o.err != nil) {
		o.t.Fatalf("got %v (%v)\nwant %v\n%+v\n%s", got, o.err, want, o.statuses, o.notes)
	}
	return o
}

func (o *outcome) says(texts ...string) *outcome {
	o.t.Helper()
	said := fmt.Sprint(o.statuses, o.notes, o.err)
	for _, text := range texts {
		if !strings.Contains(said, text) {
			o.t.Errorf("want %q in:\n%s", text, said)
		}
	}
	return o
}

func clusterFile(name, more string) string {
	return "apiVersion: kubestead/v1\nkind: Cluster\nmetadata: {name: " + name + "}\nspec:\n  controlPlane: {hosts: [{address: 192.0.2.1}]}\n  " + more + "\n"
}

func siteConfig(clusters ...string) string {
	text := "apiVersion: ran.openshift.io/v1\nkind: SiteConfig\nspec:\n  baseDomain: example.net\n  clusters:\n"
	for _, c := range clusters {
		text += "    - {nodes: [{hostName: node}], clusterName: " + c + "}\n"
	}
	return text
}

const instance = `apiVersion: siteconfig.open-cluster-management.io/v1alpha1
kind: ClusterInstance
spec: {clusterName: new, nodes: [{hostName: node}]}
`

func TestEachFileOfAKnownKind(t *testing.T) {
	got := newRemote(t, files{
		"a.yaml": clusterFile("a", ""), "a.patch.yaml": "spec: {ssh: {user: admin}}",
		"deep/sites.yml": siteConfig("b", "c", "d, holdInstallation: true"), "deep/c.patch.yaml": "spec: {ssh: {user: core}}",
		"deep/loop": "->..", "new.yaml": instance, "typo.patch.yaml": "spec: {}",
		"other.yaml":     "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\nspec: {}",
		"playbook.yaml":  "secret: !vault x",
		".ci/a.yaml":     clusterFile("hidden", ""),
		"app/Chart.yaml": "name: app", "app/templates/a.yaml": clusterFile("{{", ""),
		"bad.yaml": clusterFile("bad", "nonsense: 1"), "broken.yaml": clusterFile("[", ""),
		"twin-1.yaml": clusterFile("twin", ""), "twin-2.yaml": siteConfig("twin"),
	}).once(Options{}).is(
		"a.yaml:a=unchanged", "deep/sites.yml:b=unchanged", "deep/sites.yml:c=unchanged", "deep/sites.yml:d=held", "new.yaml:new=unchanged",
		"bad.yaml:bad=invalid", "broken.yaml:=invalid", "twin-1.yaml:twin=invalid", "twin-2.yaml:twin=invalid",
	).says("bad.yaml:6:3", "typo.patch.yaml is the patch of no file", "passed over: playbook.yaml", "4 of 9 sites")
	for name, want := range map[string]string{"a": "admin", "b": "", "c": "core"} {
		if user := got.sites[name].Cluster.Cluster.Spec.SSH.User; user != want {
			t.Errorf("%s has the user %q", name, user)
		}
	}
}

func TestKustomization(t *testing.T) {
	r := newRemote(t, files{
		"kustomization.yaml": "generators:\n- sites/a.yaml\n- policy.yaml\n- missing.yaml\n- group\n# - off.yaml\nresources: [north, new.yaml, secret.yaml]\npatches: [x]",
		"sites/a.yaml":       siteConfig("a, crTemplates: {AgentClusterInstall: install.yaml}"),
		"install.yaml": "kind: AgentClusterInstall\nmetadata: {name: a, namespace: a, annotations: {argocd.argoproj.io/sync-wave: '1'}}\n" +
			"spec: {networking: {userManagedNetworking: true}}",
		"off.yaml": siteConfig("off"), "new.yaml": instance, "policy.yaml": "apiVersion: ran.openshift.io/v1\nkind: PolicyGenTemplate", "secret.yaml": "kind: Secret",
		"north/kustomization.yml": "generators: [b.yaml, ../sites/a.yaml]\nresources: [..]", "north/b.yaml": siteConfig("b"),
		"group/kustomization.yaml": "resources: [c.yaml]", "group/c.yaml": siteConfig("c"),
	})
	got := r.once(Options{}).
		is("sites/a.yaml:a=unchanged", "north/b.yaml:b=unchanged", "group/c.yaml:c=unchanged", "new.yaml:new=unchanged", "kustomization.yaml:=invalid").
		says("kustomization.yaml:4:3", "patches: is not applied")
	if hostname := got.sites["a"].Cluster.Cluster.Spec.API.Hostname; hostname != "api.a.example.net" {
		t.Errorf("the template was not read: %q", hostname)
	}
	r.commit(files{"kustomization.yaml": "generators:\n# - off.yaml"})
	r.once(Options{}).is().says("there is no cluster")
	r.commit(files{"kustomization.yaml": "generator: [off.yaml]"})
	r.once(Options{}).is(".:=invalid").says(`did you mean "generators"`)
}

func TestRefAndPath(t *testing.T) {
	r := newRemote(t, files{"north/a.yaml": clusterFile("a", ""), "south/b.yaml": clusterFile("b", "")})
	first := r.git("rev-parse", "HEAD")
	r.git("tag", "--annotate", "--message=one", "v1")
	r.git("branch", "stable")
	r.commit(files{"north/c.yaml": clusterFile("c", "")})
	for _, ref := range []string{"v1", "stable", first} {
		r.once(Options{Ref: ref, Path: "north/"}).is("north/a.yaml:a=unchanged").says(first)
	}
	r.once(Options{Path: "north/c.yaml"}).is("north/c.yaml:c=unchanged")
	r.once(Options{Path: "east"}).says("has no east")
	r.once(Options{Ref: "nothing"}).says("cannot fetch nothing")
}

func TestNothingOutsideTheCheckoutIsRead(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.yaml")
	if err := os.WriteFile(outside, []byte(clusterFile("private", "")), 0o600); err != nil {
		t.Fatal(err)
	}
	up := strings.Repeat("../", 12) + outside[1:]
	for _, path := range []string{outside, up, "absolute", "relative", "dir/outside.yaml", "~/outside.yaml"} {
		repository := files{
			"absolute": "->" + outside, "relative": "->" + up, "dir": "->" + filepath.Dir(outside),
			"link.yaml": "->" + up, "patched.yaml": clusterFile("patched", ""), "patched.patch.yaml": "->" + outside,
			"key.yaml":             clusterFile("key", "ssh: {privateKey: "+path+"}"),
			"bundle.yaml":          clusterFile("bundle", "artifacts: {bundle: "+path+"}"),
			"manifest.yaml":        clusterFile("manifest", "addons: {manifests: ["+path+"]}"),
			"login.yaml":           clusterFile("login", "registries: [{name: a.example.net, loginFile: "+path+"}]"),
			"template.yaml":        siteConfig("template, crTemplates: {AgentClusterInstall: " + path + "}"),
			"k/kustomization.yaml": "generators: [" + strings.Replace("../"+path, "..//", "/", 1) + "]",
		}
		got := newRemote(t, repository).once(Options{}).is("link.yaml:=invalid", "patched.yaml:=invalid", "key.yaml:key=invalid",
			"bundle.yaml:bundle=invalid", "manifest.yaml:manifest=invalid", "login.yaml:login=invalid", "template.yaml:template=invalid",
			"k/kustomization.yaml:=invalid")
		for _, s := range got.statuses {
			if path[0] != '~' && !strings.Contains(s.Error, "the repository") {
				t.Errorf("%s: %s failed for another reason: %s", path, s.File, s.Error)
			}
		}
	}

	// A chart is a directory, which Helm walks by itself.
	newRemote(t, files{
		"a.yaml": clusterFile("a", "addons: {helm: [{name: app, chart: ./app}]}"), "shared.txt": "shared",
		"app/Chart.yaml": "name: app", "app/leak": "->" + up, "app/here": "->.", "app/sly": "->here/../..", "app/inside": "->../shared.txt",
	}).once(Options{Apply: func(_ context.Context, site *Site, _ func([]engine.Change) error) ([]engine.Change, error) {
		for name, readable := range map[string]bool{"leak": false, "sly": false, "inside": true} {
			if _, err := os.Stat(filepath.Join(site.Cluster.Cluster.Spec.Addons.Helm[0].Chart, name)); (err == nil) != readable {
				t.Errorf("%s: %v", name, err)
			}
		}
		return nil, nil
	}}).is("a.yaml:a=unchanged")
}

func TestDeletingNeedsConsent(t *testing.T) {
	r := newRemote(t, files{
		"a.yaml":    clusterFile("a", ""),
		"gone.yaml": "apiVersion: kubestead/v1\nkind: MagnumCluster\nmetadata: {name: old}\nspec: {state: absent}",
	})
	shrink := func(_ context.Context, _ *Site, approve func([]engine.Change) error) ([]engine.Change, error) {
		changes := []engine.Change{{Action: engine.Delete, Name: "node-2", Disruption: engine.Deletes}}
		return changes, engine.Refuse(approve(changes))
	}
	r.once(Options{Apply: shrink}).is("a.yaml:a=refused", "gone.yaml:=invalid").says("removes node-2", "--allow-delete")
	r.once(Options{Apply: shrink, AllowDelete: true}).is("a.yaml:a=applied", "gone.yaml:=invalid").says("never deletes a cluster")

	resize := []engine.Change{{Action: engine.Update, Kind: api.KindMagnumCluster, Name: "shop", Disruption: engine.Deletes}}
	if err := new(run).approve(resize); err == nil || !strings.Contains(err.Error(), "removes nodes of shop;") {
		t.Errorf("a smaller Magnum cluster gives %v", err)
	}
}

func TestSitesRunTogetherAndFailAlone(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(3)
	newRemote(t, files{"all.yaml": siteConfig("a", "b", "c")}).once(Options{Parallel: 3,
		Apply: func(_ context.Context, site *Site, _ func([]engine.Change) error) ([]engine.Change, error) {
			arrived.Done()
			arrived.Wait()
			switch site.Name {
			case "a":
				return nil, errors.New("no route")
			case "b":
				panic("a fault")
			}
			return engine.Changing(engine.Create, "node", "node", ""), nil
		},
	}).is("all.yaml:a=failed", "all.yaml:b=failed", "all.yaml:c=applied")
}

func TestRoundsFollowCommitsPastASiteThatHangs(t *testing.T) {
	r := newRemote(t, files{"slow.yaml": clusterFile("slow", ""), "a.yaml": clusterFile("a", "")})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	news, done, slowStarts := make(chan string), make(chan error), make(chan bool, 1000)
	tell := func(text string) {
		select {
		case news <- text:
		case <-ctx.Done():
		}
	}
	go func() {
		done <- Sync(ctx, Options{
			Repository: r.dir, Interval: 10 * time.Millisecond, Parallel: 2, Note: tell,
			Report: func(s Status) { tell(s.Name + " at " + s.Commit) },
			Apply: func(ctx context.Context, site *Site, _ func([]engine.Change) error) ([]engine.Change, error) {
				if site.Name == "slow" {
					slowStarts <- true
					<-ctx.Done()
				}
				return nil, ctx.Err()
			},
		})
	}()
	await := func(want string) {
		for !strings.Contains(<-news, want) {
		}
	}
	await("a at ")
	commit := r.commit(files{"a.yaml": "", "b.yaml": clusterFile("b", "")})
	await("a is no longer in the repository, and is left running")
	await("b at " + commit)
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) || len(slowStarts) != 1 {
		t.Errorf("ended with %v; the slow site was started %d times", err, len(slowStarts))
	}
}

func TestLoginsAreNotPrinted(t *testing.T) {
	r := repository{source: "https://me:s%40cret@git.example.net/sites"}
	if got := r.redacted(r.source + " for https://me@git.example.net"); got != "https://***@git.example.net/sites for https://***@git.example.net" {
		t.Errorf("got %s", got)
	}
}
