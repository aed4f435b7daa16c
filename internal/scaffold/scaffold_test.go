package scaffold

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kubestead/api"
	"kubestead/internal/formats"
	"kubestead/internal/openstack"
)

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"

func sample() File {
	return File{
		Key: Key{Public: publicKey},
		Offer: openstack.Offer{
			ProjectID: "0123", ProjectName: "web\nshop: x", Region: "no", Zones: []string{"a", "b\nc"},
			Images:           []openstack.Image{{ID: "i1", Name: "debian"}},
			Flavors:          []openstack.Flavor{{ID: "f1", Name: "diskless", NeedsVolume: true}, {ID: "f2", Name: "large"}},
			ExternalNetworks: []openstack.Network{{ID: "n1", Name: "public"}},
		},
		Answers: Answers{Name: "123", Flavor: "f2", AllowAPI: "192.0.2.1, 2001:db8::/32 192.0.2.1/32", AllowSSH: "Everyone"},
	}
}

// render goes the way of a user without a terminal.
func render(t *testing.T, f File) []byte {
	t.Helper()
	open, err := Open(Questions(f.Offer, &f.Answers))
	if err == nil {
		err = Assume(open)
	}
	if err != nil {
		t.Fatal(err)
	}
	content, err := f.Render()
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func load(t *testing.T, content []byte) api.Spec {
	t.Helper()
	d, err := formats.Load(formats.Source{File: "-", Stdin: bytes.NewReader(content)})
	if err != nil {
		t.Fatalf("%v in\n%s", err, content)
	}
	return d.Cluster.Spec
}

func TestAnswersReachTheFile(t *testing.T) {
	f := sample()
	f.Answers.WorkerFlavor = "diskless"
	s := load(t, render(t, f))
	got := fmt.Sprintln(s.OpenStack.ProjectID, s.OpenStack.Region, s.OpenStack.Image, s.OpenStack.ExternalNetwork, s.API.AllowedCIDRs, s.SSH.AllowedCIDRs,
		s.ControlPlane.Count, s.ControlPlane.Flavor, s.ControlPlane.RootVolume, s.Pools[0].Count, s.Pools[0].RootVolume.Size)
	if want := "0123 no debian public [192.0.2.1/32 2001:db8::/32] [] 3 large <nil> 2 100\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}

	f.Answers.Subnets, f.Answers.Workers = "four, six", "0"
	if s := load(t, render(t, f)); len(s.OpenStack.Subnets) != 2 || s.OpenStack.ExternalNetwork != "" || s.Pools != nil {
		t.Errorf("got %+v", s)
	}
}

func TestTheCommentedSettingsAreValid(t *testing.T) {
	f := sample()
	f.Offer.Zones, f.Answers.Workers, f.Answers.AllowAPI = []string{"a", "b"}, "0", everyone
	s := load(t, regexp.MustCompile(`(?m)^( +)# ([ a-z])`).ReplaceAll(render(t, f), []byte("$1$2")))
	if s.Kubernetes.Version == "" || s.Workers() != 2 || len(s.ControlPlane.Zones) != 2 || s.API.AllowedCIDRs == nil || s.SSH.AllowedCIDRs == nil {
		t.Errorf("got %+v", s)
	}
}

func TestTheCloudsTextStaysText(t *testing.T) {
	for name, want := range map[string]string{
		"1.30": "", "null": "", "True": "", "a: b # c": "", "*é 😀": "", " x ": "",
		"<none>": "i1", "{{ x }}": "i1", "a\nb": "i1", `"\`: "i1", "": "i1",
	} {
		f := sample()
		f.Offer.Images[0].Name = name
		if want == "" {
			want = name
		}
		if got := load(t, render(t, f)).OpenStack.Image; got != want {
			t.Errorf("the image %q became %q", name, got)
		}
	}
}

func TestASharedNameNeedsAnID(t *testing.T) {
	f := sample()
	f.Offer.Images = append(f.Offer.Images, openstack.Image{ID: "i2", Name: "debian"})
	f.Answers.Image = "debian"
	if _, err := Open(Questions(f.Offer, &f.Answers)); err == nil || !strings.Contains(err.Error(), `give an ID: "i1", "i2"`) {
		t.Errorf("got %v", err)
	}
	f.Answers.Image = "i2"
	if got := load(t, render(t, f)).OpenStack.Image; got != "i2" {
		t.Errorf("got %s", got)
	}
}

func TestWithoutAnExternalNetworkASubnetIsNeeded(t *testing.T) {
	f := sample()
	f.Offer.ExternalNetworks = nil
	open, _ := Open(Questions(f.Offer, &f.Answers))
	if err := Assume(open); err == nil || !strings.HasPrefix(err.Error(), "--subnet is needed") {
		t.Errorf("got %v", err)
	}
}

func TestMakeKeySparesEitherHalfOfAnother(t *testing.T) {
	for _, half := range []string{"id_ed25519", "id_ed25519.pub"} {
		t.Setenv("HOME", t.TempDir())
		path, err := MakeKey()
		if err != nil {
			t.Fatal(err)
		}
		dir := filepath.Dir(path)
		if err := os.Remove(filepath.Join(dir, half)); err != nil {
			t.Fatal(err)
		}
		_, err = MakeKey()
		if left, _ := os.ReadDir(dir); err == nil || len(left) != 1 || left[0].Name() == half {
			t.Errorf("without %s: got %v, and %v", half, err, left)
		}
	}
}
