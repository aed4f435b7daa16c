package cli

import (
	"errors"
	"strings"
	"testing"

	"kubestead/internal/engine"
	"kubestead/internal/fleet"
	"kubestead/internal/formats"
)

func TestSyncPassesOnThePlansWarnings(t *testing.T) {
	newcomer(t)
	expectOutput(t, 0, initLine) // for its SSH key
	writeFile(t, "cluster.yaml", strings.Replace(smallest, "externalNetwork: public", "subnets: [provider-v4]", 1)+"  network: {mtu: 9000}\n")
	a := &app{source: formats.Source{File: "cluster.yaml"}, stderr: new(strings.Builder)}
	if err := a.load(); err != nil {
		t.Fatal(err)
	}
	var warned string
	ctx := engine.WithListener(t.Context(), func(e engine.Event) {
		if e.Type == engine.Warning {
			warned += e.Message
		}
	})
	_, err := a.applySite(ctx, &fleet.Site{Cluster: a.document}, func([]engine.Change) error { return errors.New("not now") })
	if !strings.Contains(warned, "network.mtu: 9000") {
		t.Errorf("it warned of %q, and ended with %v", warned, err)
	}
}
