package cli

import (
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	config "k8s.io/client-go/tools/clientcmd/api"
)

func TestMergingKeepsOtherClustersAndClosesTheFile(t *testing.T) {
	of := func(cluster, user string) *config.Config {
		return &config.Config{
			Clusters: map[string]*config.Cluster{cluster: {Server: "https://" + cluster}}, AuthInfos: map[string]*config.AuthInfo{user: {Token: "a"}},
			Contexts: map[string]*config.Context{cluster: {Cluster: cluster, AuthInfo: user}}, CurrentContext: cluster,
		}
	}
	path := filepath.Join(t.TempDir(), ".kube", "config")
	if err := mergeKubeconfig(of("theirs", "ann"), path); err != nil || os.Chmod(path, 0o644) != nil {
		t.Fatal(err)
	}
	if err := mergeKubeconfig(of("demo", "demo-admin"), path); err != nil {
		t.Fatal(err)
	}
	if mergeKubeconfig(of("theirs", "theirs-admin"), path) == nil {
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
