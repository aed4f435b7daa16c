package ansible

import (
	"context"
	"errors"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/cce"
	"kubestead/internal/yamldoc"
)

func nodeModule() *module {
	return &module{logLevel: "WARN", defaultInterface: "public", run: runNode, parameters: withCommon([]parameter{
		{name: "cluster", key: "cluster"},
		{name: "count", key: "count"},
		{name: "availability_zone", key: "availabilityZone"},
		{name: "flavor", key: "flavor"},
		{name: "ssh_key", aliases: []string{"keypair"}, key: "sshKey"},
		{name: "network", key: "network"},
		{name: "os", key: "os"},
		{name: "node_image_id", key: "nodeImageID"},
		{name: "root_volume_size", key: "rootVolumeSize"},
		{name: "root_volume_type", key: "rootVolumeType"},
		{name: "data_volumes", key: "dataVolumes", read: listOf(dataVolume)},
		{name: "lvm_config", key: "lvmConfig"},
		{name: "floating_ip", key: "floatingIP"},
		{name: "max_pods", key: "maxPods", read: unlessZero},
		{name: "preinstall_script", key: "preinstallScript"},
		{name: "postinstall_script", key: "postinstallScript"},
		{name: "ecs_group", key: "ecsGroup"},
		{name: "fault_domain", key: "faultDomain"},
		{name: "dedicated_host", key: "dedicatedHost"},
		{name: "offload_node", key: "offloadNode", read: boolean},
		{name: "tags", key: "tags", read: listOf(dict)},
		{name: "k8s_tags", key: "k8sTags", read: dict},
		{name: "labels", key: "labels", read: dict},
		{name: "annotations", key: "annotations", read: dict},
	}...)}
}

func unlessZero(n *yamldoc.Node) (*yamldoc.Node, error) {
	if n.Text == "0" {
		return nil, nil
	}
	return n, nil
}

// dataVolume takes today's {volumetype: SATA, size: 150} and the older {SATA: 150}.
func dataVolume(n *yamldoc.Node) (*yamldoc.Node, error) {
	n, err := dict(n)
	if err != nil {
		return nil, err
	}
	volume := newMap()
	for _, f := range n.Fields {
		switch kind := strings.ToUpper(f.Key); {
		case slices.Contains(api.DiskType("").Values(), kind):
			put(volume, "volumetype", text(kind))
			put(volume, "size", f.Value)
		case f.Key == "cmk_id":
			put(volume, "cmkID", f.Value)
		default:
			put(volume, f.Key, f.Value)
		}
	}
	if keys := slices.Sorted(slices.Values(volume.Keys())); len(slices.Compact(keys)) != len(volume.Fields) {
		return nil, errors.New("describes more than one volume; start each with a dash")
	}
	return volume, nil
}

func runNode(ctx context.Context, t *task) error {
	r := &api.CCENode{APIVersion: api.Version, Kind: api.KindCCENode, Metadata: api.ManagedMetadata{Name: t.Name}}
	r.Spec.DefaultDiskType = "SATA"
	o, err := t.reconcileResource[cce.Nodes](ctx, r, &r.Spec)
	if err != nil {
		return err
	}
	where := &location{Cloud: null(t.cloudName()), Region: null(o.session.Region)}
	where.Project.ID, where.Project.Name = null(o.session.ProjectID), null(o.session.ProjectName)
	if views := []nodeView{}; !t.absent() {
		for _, n := range o.final {
			views = append(views, viewNode(n, where))
		}
		if t.result["cce_cluster_nodes"] = views; len(views) > 0 {
			t.result["cce_cluster_node"], t.result["id"] = views[0], views[0].ID
		}
	}
	t.showDiff(nodesInDiff(o.before), nodesInDiff(o.planned))
	return nil
}

func nodesInDiff(nodes cce.Nodes) map[string]any {
	side := map[string]any{}
	for _, n := range nodes {
		spec := viewNode(n, nil).Spec
		spec.Extend.PreInstall, spec.Extend.PostInstall = null(cce.Digest(n.Spec.Extend.PreInstall)), null(cce.Digest(n.Spec.Extend.PostInstall))
		side[n.Name] = compact(asMap(spec))
	}
	return side
}
