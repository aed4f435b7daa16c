package formats

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// corpus returns other people's files of one format, by name, filled in as their list of verdicts says.
func corpus(t *testing.T, format string) map[string]string {
	dir := os.Getenv("KUBESTEAD_CORPUS")
	if dir == "" {
		return nil
	}
	fill := strings.NewReplacer("${OS_CLOUD}", "mine", "${EXTERNAL_NETWORK}", "public", "${COMPUTE_FLAVOR}", "large", "${API_FIP}", "203.0.113.5")
	cutKey := regexp.MustCompile(`ssh-(ed25519|rsa) \(?A*\.\.\.+\)?`)
	paths, _ := filepath.Glob(filepath.Join(dir, format, "*.*[ln]"))
	files := map[string]string{}
	for _, path := range paths {
		files[format+"/"+filepath.Base(path)] = cutKey.ReplaceAllString(fill.Replace(readFile(t, path)),
			"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB")
	}
	if len(files) == 0 {
		t.Fatalf("%s has no %s files", dir, format)
	}
	return files
}

// verdictOn is "CONTROL PLANES+WORKERS" and the last key of each field that is needed, or else the error.
func verdictOn(text string) string {
	drafts, err := draftsOf(text)
	if err != nil {
		return "refused: " + err.Error()
	}
	s := drafts[0].Cluster.Spec
	verdict := asJSON(s.ControlPlane.Size()) + "+" + asJSON(s.Workers())
	for _, need := range drafts[0].Needs {
		verdict += " " + need.Path[strings.LastIndex(need.Path, ".")+1:]
	}
	return verdict
}

func TestCorpusVerdicts(t *testing.T) {
	const image, template = " clusterOSImage", " external_network_id image_id master_flavor_id flavor_id"
	for format, verdicts := range map[string]map[string]string{
		"bmctl": {
			"admin-1.7.yaml": "1+0", "docs-admin-ha.yaml": "3+0", "docs-admin-manlb.yaml": "1+0", "docs-hybrid-basic.yaml": "1+3",
			"docs-hybrid-ha-lb.yaml": "3+6", "edge-standalone.yaml": "3+0", "gce-hybrid.yaml": "3+2", "openstack-manual-lb.yaml": "1+1",
			"standalone-ha-1.6.yaml": "3+2", "user-no-header.yaml": "1+2", "docs-provider-id-fragment.yaml": "2+1 nodes controlPlaneVIP",
			"docs-generated-unedited.yaml": "refused: spec.clusterName: must name a Cluster",
			"openstack-unrendered.yaml":    "refused: in:16:9: metadata.name: ${ABM_CLUSTER_NAME} is a placeholder",
		},
		"install-config": {
			"docs-minimal.yaml": "3+3" + image, "docs-root-volume.yaml": "3+3" + image, "docs-single-stack-ipv6.yaml": "3+3" + image,
			"upstream-additional-security-group.yaml": "3+3" + image, "upstream-base-case.yaml": "3+3" + image,
			"upstream-convert.yaml": "3+3" + image, "upstream-dual-stack.yaml": "3+3" + image, "upstream-server-groups.yaml": "3+3" + image,
			"upstream-root-volume-types.yaml": "3+1000" + image, "upstream-zero-workers.yaml": "3+0" + image,
			"user-external-lb-failure-domains.yaml": "3+1" + image, "user-external-lb-provider-network.yaml": "3+3" + image,
			"upstream-lb-unmanaged.yaml": "3+3" + image + " externalNetwork", "user-none-no-machine-network.yaml": "0+0 none",
			// OpenShift refuses these two for their OpenShiftSDN.
			"upstream-nova-availability-zones.yaml": "3+1000" + image, "user-otc-machines-subnet.yaml": "3+0" + image,
			"upstream-cinder-availability-zones.yaml": "refused: controlPlane.replicas: must be 1, 3, 5 or 7, not 10",
			"upstream-lb-unmanaged-no-vips.yaml":      "refused: apiVIPs: is required with a UserManaged balancer",
			"docs-kuryr.yaml":                         "refused: Kuryr", "user-kuryr-4.2.yaml": "refused: Kuryr",
		},
		"magnum": {
			"api-clustertemplate-create-req.json": "1+1", "api-clustertemplate-create-resp.json": "1+1",
			"task-template-heat.yaml": "1+1", "task-template-capi.yaml": "1+1", "task-template-capi-helm.yaml": "1+1",
			"api-cluster-get-one-resp.json": "1+1" + template, "task-cluster-doc-example.yaml": "3+5" + template,
			"task-template-doc-example.yaml":      "1+1 external_network_id master_flavor_id flavor_id",
			"task-template-ci.yaml":               "1+1 is_floating_ip_enabled external_network_id master_flavor_id flavor_id",
			"api-cluster-create-req.json":         "refused: master_count: must be odd",
			"api-cluster-resize-req.json":         "refused: in:4:17: this has the unusual space U+3000",
			"api-clustertemplate-update-req.json": "refused: this is not a Cluster",
		},
	} {
		files := corpus(t, format)
		if files == nil {
			t.Skip("KUBESTEAD_CORPUS is not set")
		}
		for name, want := range verdicts {
			got := verdictOn(files[format+"/"+name])
			if reason, refused := strings.CutPrefix(want, "refused: "); got != want && (!refused || !strings.Contains(got, reason)) {
				t.Errorf("%s:\n got %s\nwant %s", name, got, want)
			}
		}
		if len(files) != len(verdicts) {
			t.Errorf("%s has %d files, and there are %d verdicts", format, len(files), len(verdicts))
		}
	}
}
