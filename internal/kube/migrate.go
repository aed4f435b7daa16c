package kube

import (
	"cmp"
	"context"

	"kubestead/internal/engine"
	"kubestead/internal/kubeclient"
)

// PlanMigration drains a node, has move take its machine elsewhere, and uncordons it once its kubelet is heard again.
func PlanMigration(g *engine.Graph, c *kubeclient.Client, node string, opts DrainOptions, move func(context.Context) error) {
	step := engine.Step{Name: node + ": drain", Changes: engine.Disrupting(engine.Drains, engine.Update, "node", node, "to migrate it"), Waits: true}
	drained := g.Do(step, func(ctx context.Context) error { return drain(ctx, c, node, forMigration, opts) })
	step = engine.Step{Name: node + ": migrate", Needs: []engine.Need{drained}, Waits: true}
	step.Changes = engine.Disrupting(engine.Restarts, engine.Update, "server", node, "to another hypervisor; it restarts unless that can be done live")
	moved := g.Do(step, move)
	g.Do(engine.Step{Name: node + ": uncordon", Needs: []engine.Need{moved}, Waits: true}, func(ctx context.Context) error {
		if err := awaitHeartbeat(ctx, c, node); err != nil {
			return err
		}
		return uncordon(ctx, c, node)
	})
}

// awaitHeartbeat waits for the kubelet's next sign of life: a Node stays Ready for a while after its machine has stopped.
func awaitHeartbeat(ctx context.Context, c *kubeclient.Client, node string) error {
	var first string
	return engine.Await(ctx, nodeReadyTime, func(ctx context.Context) error {
		lease, err := c.Metadata(ctx, "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/"+node)
		if err != nil {
			return err
		}
		if lease != nil {
			if first = cmp.Or(first, lease.ResourceVersion); lease.ResourceVersion != first {
				return nodeIsReady(ctx, c, node, "")
			}
		}
		return engine.NotYet("its kubelet has not been heard")
	})
}
