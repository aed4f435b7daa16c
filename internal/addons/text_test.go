package addons

import (
	"encoding/base64"
	"os/exec"
	"strings"
	"testing"

	"kubestead/api"
	"kubestead/internal/testkit/awkward"
)

// cloud.conf has the syntax of Git's configuration, so git can say how it reads.
func TestTextInCloudConfIsRefusedOrArrivesAsItIs(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	accepted := 0
	for _, text := range awkward.Texts(40) {
		p := plannerFor("{openstack: {image: debian, externalNetwork: public}, controlPlane: {count: 1, flavor: large}}", amphoraCloud)
		p.Cluster.APIVersion, p.Cluster.Kind = api.Version, api.KindCluster
		class := "a" + text + "z"
		p.spec.OpenStack.CloudConfig = map[string]map[string][]string{"LoadBalancerClass " + class: {"floating-subnet": {text}}}
		if len(p.Cluster.Validate()) > 0 {
			continue
		}
		accepted++
		var conf []byte
		for _, o := range must(p.cloudController().render(t.Context(), nil, nil)).objects {
			if data, _ := o.Object["data"].(map[string]any); o.GetName() == cloudSecret {
				conf = must(base64.StdEncoding.DecodeString(data["cloud.conf"].(string)))
			}
		}
		git := exec.Command("git", "config", "--file", "-", "--null", "--get-regexp", "^loadbalancerclass")
		git.Stdin = strings.NewReader(string(conf))
		if got, err := git.Output(); err != nil || string(got) != "loadbalancerclass."+class+".floating-subnet\n"+text+"\x00" {
			t.Errorf("%q arrives as %q (%v)", text, got, err)
		}
	}
	if accepted < 20 {
		t.Errorf("only %d texts were accepted, which shows too little", accepted)
	}
}
