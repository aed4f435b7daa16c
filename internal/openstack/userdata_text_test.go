package openstack

import (
	"testing"

	"sigs.k8s.io/yaml"

	"kubestead/api"
	"kubestead/internal/testkit/awkward"
)

// cloud-init reads YAML 1.1, as this parser does.
func TestTextInUserDataIsRefusedOrArrivesAsItIs(t *testing.T) {
	accepted := 0
	for _, text := range awkward.Texts(200) {
		c := api.Cluster{APIVersion: api.Version, Kind: api.KindCluster, Metadata: api.Metadata{Name: "demo"}}
		c.Spec.OpenStack, c.Spec.ControlPlane = api.OpenStack{Image: "debian", ExternalNetwork: "public"}, api.Machines{Count: 1, Flavor: "large"}
		c.Spec.SSH = api.SSH{User: "no", AuthorizedKeys: []string{"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB " + text}}
		if c.Default(); len(c.Validate()) > 0 {
			continue
		}
		accepted++
		var read cloudConfig
		data, _, err := newUserData("1e3", c.Spec.SSH.User, c.Spec.SSH.AuthorizedKeys)
		if err == nil {
			err = yaml.UnmarshalStrict(data, &read)
		}
		if err != nil || read.Hostname != "1e3" || read.Users[0].Name != "no" || read.Users[0].AuthorizedKeys[0] != c.Spec.SSH.AuthorizedKeys[0] {
			t.Errorf("%q arrives as %+v (%v)", text, read.Users, err)
		}
	}
	if accepted < 20 {
		t.Errorf("only %d texts were accepted, which shows too little", accepted)
	}
}
