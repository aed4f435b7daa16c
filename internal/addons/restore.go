package addons

import (
	"context"

	"kubestead/internal/kubeclient"
)

// ForgetLogin removes the cloud's login from a restored cluster, since it may have
// been revoked since the snapshot. The next plan then makes a new one.
func ForgetLogin(ctx context.Context, c *kubeclient.Client) error {
	return c.Delete(ctx, secretsPath+"/"+cloudSecret)
}
