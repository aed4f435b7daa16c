package addons

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/kubeclient"
)

func readLogin(ctx context.Context, c *kubeclient.Client) (*facts.CloudLogin, error) {
	secret, err := c.Find[corev1.Secret](ctx, secretsPath+"/"+cloudSecret)
	if err != nil || secret == nil || secret.Data[loginKey] == nil {
		return nil, err
	}
	login := new(facts.CloudLogin)
	if err := json.Unmarshal(secret.Data[loginKey], login); err != nil {
		return nil, fmt.Errorf("the Secret kube-system/%s is damaged: %w; delete it, and apply makes a new login", cloudSecret, err)
	}
	return login, nil
}

// PlanLogin yields the login that a cluster has, for one whose API did not answer while planning.
func PlanLogin(g *engine.Graph, client *engine.Value[*kubeclient.Client]) *engine.Value[facts.CloudLogin] {
	return g.Add(engine.Step{Name: "read the cluster's login", Needs: []engine.Need{client}}, func(ctx context.Context) (facts.CloudLogin, error) {
		login, err := readLogin(ctx, client.Get())
		if err != nil {
			return facts.CloudLogin{}, err
		}
		if login == nil {
			return facts.CloudLogin{}, errors.New("the cluster has none yet. Its API answers now: run apply again to make one")
		}
		return *login, nil
	})
}

// ForgetLogin removes the cloud's login from a restored cluster, since it may have
// been revoked since the snapshot. The next plan then makes a new one.
func ForgetLogin(ctx context.Context, c *kubeclient.Client) error {
	return c.Delete(ctx, secretsPath+"/"+cloudSecret)
}
