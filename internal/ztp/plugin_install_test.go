package ztp

import (
	"os"
	"path/filepath"
	"testing"
)

func TestInstallingAgainFromThePluginsOwnManifestsKeepsThem(t *testing.T) {
	inWorkspace(t)
	plugin := Plugin{Home: t.TempDir(), Program: write(t, "program", ""), ManifestPath: ManifestDir}
	links, err := plugin.Install()
	must(t, err)
	plugin.ManifestPath = filepath.Join(filepath.Dir(links[0]), ManifestDir)
	_, err = plugin.Install()
	must(t, err)
	for _, link := range links {
		if entries, err := os.ReadDir(filepath.Join(filepath.Dir(link), ManifestDir)); len(entries) == 0 {
			t.Errorf("%s has lost its manifests: %v", link, err)
		}
	}
}
