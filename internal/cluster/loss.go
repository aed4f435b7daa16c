package cluster

import (
	"fmt"

	"kubestead/api"
	"kubestead/internal/engine"
)

// RefuseLoss names the first node that changes would delete, if any, for runs that may not do that unasked.
func RefuseLoss(changes []engine.Change, asker string) error {
	for _, change := range changes {
		if change.Disruption != engine.Deletes {
			continue
		}
		loss := change.Name + ", which has joined the cluster"
		if change.Kind == api.KindMagnumCluster {
			loss = "nodes of " + change.Name
		}
		return fmt.Errorf("the plan removes %s; %s needs --allow-delete for that", loss, asker)
	}
	return nil
}
