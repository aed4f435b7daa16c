package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/clientcmd"
	config "k8s.io/client-go/tools/clientcmd/api"
)

func kubeconfigOf(cluster, user string) *config.Config {
	return &config.Config{
		Clusters: map[string]*config.Cluster{cluster: {Server: "https://" + cluster}}, AuthInfos: map[string]*config.AuthInfo{user: {Token: "a"}},
		Contexts: map[string]*config.Context{cluster: {Cluster: cluster, AuthInfo: user}}, CurrentContext: cluster,
	}
}

// A play's forks write their clusters to one file.
func TestMergesAtTheSameTimeAllLast(t *testing.T) {
	const clusters = 8
	path := filepath.Join(t.TempDir(), "config")
	var merges errgroup.Group
	for i := range clusters {
		merges.Go(func() error {
			return mergeKubeconfig(kubeconfigOf(fmt.Sprint("demo", i), fmt.Sprint("admin", i)), path)
		})
	}
	if err := merges.Wait(); err != nil {
		t.Fatal(err)
	}
	if all, err := clientcmd.LoadFromFile(path); err != nil || len(all.Clusters) != clusters {
		t.Errorf("got %+v (%v)", all, err)
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("the directory has %v", files)
	}
}

func TestMergingKeepsALinkToTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Symlink("dotfile", "config"); err != nil {
		t.Fatal(err)
	}
	if mergeKubeconfig(kubeconfigOf("demo", "demo-admin"), "config") == nil {
		t.Error("a link to nothing was replaced")
	}
	if err := errors.Join(os.WriteFile("dotfile", nil, 0o600), mergeKubeconfig(kubeconfigOf("demo", "demo-admin"), "config")); err != nil {
		t.Fatal(err)
	}
	if all, err := clientcmd.LoadFromFile("dotfile"); err != nil || all.CurrentContext != "demo" {
		t.Errorf("got %+v (%v)", all, err)
	}
}

func TestMergingKeepsOtherClustersAndClosesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".kube", "config")
	if err := mergeKubeconfig(kubeconfigOf("theirs", "ann"), path); err != nil || os.Chmod(path, 0o644) != nil {
		t.Fatal(err)
	}
	if err := mergeKubeconfig(kubeconfigOf("demo", "demo-admin"), path); err != nil {
		t.Fatal(err)
	}
	if mergeKubeconfig(kubeconfigOf("theirs", "theirs-admin"), path) == nil {
		t.Error("a context of the user's was replaced")
	}
	all, err := clientcmd.LoadFromFile(path)
	if err != nil || all.CurrentContext != "demo" || len(all.Clusters) != 2 || all.Contexts["theirs"].AuthInfo != "ann" {
		t.Fatalf("got %+v (%v)", all, err)
	}
	if info, _ := os.Stat(path); info.Mode() != 0o600 {
		t.Errorf("its mode is %v", info.Mode())
	}
}

func TestMergingReplacesOnlyOurOwnClusterEntry(t *testing.T) {
	of := func(context, user, server string) *config.Config {
		return &config.Config{
			Clusters: map[string]*config.Cluster{"demo": {Server: server}}, AuthInfos: map[string]*config.AuthInfo{user: {Token: "a"}},
			Contexts: map[string]*config.Context{context: {Cluster: "demo", AuthInfo: user}}, CurrentContext: context,
		}
	}
	for name, test := range map[string]struct {
		before  *config.Config
		refused bool
	}{
		"another cluster of that name":  {of("work", "ann", "https://old"), true},
		"another login to this cluster": {of("work", "ann", "https://new"), false},
		"ours, made again":              {of("demo", "demo-admin", "https://old"), false},
		"ours, renamed and made again":  {of("work", "demo-admin", "https://old"), false},
	} {
		path := filepath.Join(t.TempDir(), "config")
		if err := clientcmd.WriteToFile(*test.before, path); err != nil {
			t.Fatal(err)
		}
		if err := mergeKubeconfig(of("demo", "demo-admin", "https://new"), path); (err != nil) != test.refused {
			t.Errorf("%s: got %v", name, err)
		}
		want := "https://new"
		if test.refused {
			want = "https://old"
		}
		if all, err := clientcmd.LoadFromFile(path); err != nil || all.Clusters["demo"].Server != want {
			t.Errorf("%s: got %+v (%v), want the server %s", name, all, err, want)
		}
	}
}
