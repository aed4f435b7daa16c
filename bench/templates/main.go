// Templates compares kubestead with openstack.cloud.coe_cluster_template on a real Magnum: first what the two
// modules return, then how long 20 templates take. It is the case `templates` of `make bench`.
//
// It makes and deletes templates named bench-*, and nothing else.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"
)

const (
	templates = 20
	upstream  = "openstack.cloud"
	ours      = "kubestead.cloud"
)

var (
	cloud   = flag.String("cloud", "", "the entry of clouds.yaml")
	image   = flag.String("image", "fedora-coreos", "an image that Magnum takes")
	network = flag.String("network", "public", "an external network")
	flavor  = flag.String("flavor", "m1.small", "a flavor")
	binary  = flag.String("kubestead", "bin/kubestead", "the program")
)

func main() {
	log.SetFlags(0)
	if flag.Parse(); *cloud == "" {
		log.Fatal("name a cloud with -cloud")
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

type bench struct{ dir, binary string }

func run() (err error) {
	b := &bench{}
	if b.binary, err = filepath.Abs(*binary); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.writeFiles(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.clear()) }()
	if err := b.compareResults(); err != nil {
		return err
	}
	return b.compareTimes()
}

const playHead = "- hosts: localhost\n  gather_facts: false\n  tasks:\n"

func task(collection string, i int) string {
	return fmt.Sprintf("    - %s.coe_cluster_template: {cloud: %q, name: bench-%d, coe: kubernetes, image_id: %q, external_network_id: %q, "+
		"flavor_id: %q, keypair_id: ops, master_lb_enabled: true, docker_volume_size: 20, labels: {kube_tag: v1.30.0, boot_volume_size: 30, monitoring_enabled: true}}\n",
		collection, *cloud, i, *image, *network, *flavor)
}

// writeFiles writes the same templates as one file of ours and as a play for each collection.
func (b *bench) writeFiles() error {
	files := map[string]string{}
	for i := range templates {
		files["templates.yaml"] += fmt.Sprintf("---\n{apiVersion: kubestead/v1, kind: MagnumTemplate, metadata: {name: bench-%d}, spec: {cloud: %q, coe: kubernetes, "+
			"imageID: %q, externalNetworkID: %q, flavorID: %q, keypairID: ops, masterLBEnabled: true, dockerVolumeSize: 20, "+
			"labels: {kube_tag: v1.30.0, boot_volume_size: 30, monitoring_enabled: true}}}\n", i, *cloud, *image, *network, *flavor)
	}
	for _, collection := range []string{upstream, ours} {
		files[collection+".yml"] = playHead
		for i := range templates {
			files[collection+".yml"] += task(collection, i)
		}
		bare := fmt.Sprintf("    - %s.coe_cluster_template: {cloud: %q, name: bench-1, coe: kubernetes, image_id: %q, floating_ip_enabled: false}\n", collection, *cloud, *image)
		full := task(collection, 0)
		files[collection+"-results.yml"] = playHead + full + "      register: a\n" + full + "      register: b\n" + bare + "      register: c\n" + bare + "      register: d\n" +
			"    - copy: {dest: results.json, content: \"{{ {'created': {'full': a, 'bare': c}, 'unchanged': {'full': b, 'bare': d}} | to_json }}\"}\n"
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(b.dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// timed runs a command, whose output must show that it did what was expected of it.
func (b *bench) timed(expected string, args ...string) (time.Duration, error) {
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.Env = b.dir, append(os.Environ(), "KUBESTEAD_BINARY="+b.binary)
	started := time.Now()
	output, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(output), expected) {
		return 0, errors.Join(err, fmt.Errorf("%s did not succeed with %q:\n%s", args, expected, output))
	}
	return time.Since(started), nil
}

func (b *bench) clear() error {
	_, err := b.timed("", b.binary, "destroy", "--yes", "-f", "templates.yaml")
	return err
}

type results map[string]map[string]any

func (b *bench) results(collection string) (r results, _ error) {
	if _, err := b.timed("failed=0", "ansible-playbook", collection+"-results.yml"); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(b.dir, "results.json"))
	if err != nil {
		return nil, err
	}
	return r, json.Unmarshal(data, &r)
}

// compareResults has both modules look at the same two templates, and then each make its own.
func (b *bench) compareResults() error {
	if err := b.clear(); err != nil {
		return err
	}
	theirs, theirErr := b.results(upstream)
	onTheirs, onTheirsErr := b.results(ours)
	clearErr := b.clear()
	onOurs, onOursErr := b.results(ours)
	if err := errors.Join(theirErr, onTheirsErr, clearErr, onOursErr); err != nil {
		return err
	}
	unchanged, lacksUnchanged := contains("unchanged", onTheirs["unchanged"], theirs["unchanged"])
	created, lacksCreated := contains("created", onOurs["created"], theirs["created"], "id", "uuid", "created_at")
	if err := errors.Join(lacksUnchanged, lacksCreated); err != nil {
		return err
	}
	log.Printf("Our result has all of upstream's: %d values for two unchanged templates, and %d for two new ones (but for their IDs and times).", unchanged, created)
	return nil
}

// contains counts the values of theirs, and says which of them ours lacks. The keys in unique need only be there.
func contains(path string, ours, theirs map[string]any, unique ...string) (count int, err error) {
	for _, key := range slices.Sorted(maps.Keys(theirs)) {
		own, found := ours[key]
		if inner, nested := theirs[key].(map[string]any); nested && found {
			ownInner, _ := own.(map[string]any)
			n, lacks := contains(path+"."+key, ownInner, inner, unique...)
			count, err = count+n, errors.Join(err, lacks)
		} else if count++; !found || !slices.Contains(unique, key) && !reflect.DeepEqual(own, theirs[key]) {
			err = errors.Join(err, fmt.Errorf("%s.%s: upstream has %#v, and we have %#v (given: %t)", path, key, theirs[key], own, found))
		}
	}
	return count, err
}

// compareTimes prints a sample for each tool creating the templates, and for it finding them unchanged.
func (b *bench) compareTimes() error {
	byPlay := [2]string{fmt.Sprintf("changed=%d ", templates), "changed=0 "}
	for _, tool := range []struct {
		side     string
		cases    []string
		command  []string
		expected [2]string
	}{
		{"peer", []string{"templates", "templates-play"}, []string{"ansible-playbook", upstream + ".yml"}, byPlay},
		{"ours", []string{"templates-play"}, []string{"ansible-playbook", ours + ".yml"}, byPlay},
		{"ours", []string{"templates"}, []string{b.binary, "apply", "--yes", "-f", "templates.yaml"}, [2]string{fmt.Sprint(templates, " to create"), "No changes."}},
	} {
		if err := b.clear(); err != nil {
			return err
		}
		for i, suffix := range []string{"", "-unchanged"} {
			took, err := b.timed(tool.expected[i], tool.command...)
			if err != nil {
				return err
			}
			for _, name := range tool.cases {
				fmt.Println(name+suffix, tool.side, took.Seconds())
			}
		}
	}
	return nil
}
