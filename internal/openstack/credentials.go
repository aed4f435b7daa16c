package openstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/login"
)

const (
	kindCredential   = "credential"
	clusterCloudPath = "openstack.clusterCloud"
)

// PlanCredential plans the login that goes into the cluster, and returns nil if the one that is there stays.
//
// inUse is the ID of the credential in the cluster's Secret. It is empty only if there is known to be none, since our
// others are revoked. By the time of after, the record must be saved. A credential that is replaced is left to PlanRevoke.
func (c *Cloud) PlanCredential(
	g *engine.Graph, cluster *api.Cluster, record facts.Record, o *Observed, inUse string, after ...engine.Need,
) (*engine.Value[facts.CloudLogin], error) {
	k := c.keyringOf(o.Inventory, record)
	stays := inUse != "" && !k.vanished(inUse)
	// A laptop that lacks the entry can still do all else.
	if cluster.Spec.OpenStack.ClusterCloud != "" && !errors.Is(o.noClusterLogin, errNoEntry) {
		stays = stays && o.noClusterLogin == nil && o.clusterLogin.CredentialID == inUse
	}
	if !stays {
		return k.planLogin(g, cluster, o, inUse, after)
	}
	for _, id := range without(idsOf(k.own), []string{inUse}) {
		k.planRevoke(g, id, "the cluster does not use it", after...)
	}
	return nil, nil
}

// PlanRotation is PlanCredential for a login that must differ from the one in use.
func (c *Cloud) PlanRotation(
	g *engine.Graph, cluster *api.Cluster, record facts.Record, o *Observed, inUse string, after ...engine.Need,
) (*engine.Value[facts.CloudLogin], error) {
	switch entry := cluster.Spec.OpenStack.ClusterCloud; {
	case entry != "" && o.noClusterLogin == nil && o.clusterLogin.CredentialID == inUse:
		return nil, refusal(clusterCloudPath, "the cluster already uses the credential of %q; put a new one in that entry of clouds.yaml first", entry)
	case entry == "" && c.Session.Restricted && c.Session.CredentialID == inUse:
		return nil, refusal("openstack.cloud", "this login is the cluster's own credential, and cannot make another; log in with a password or a new credential")
	}
	return c.keyringOf(o.Inventory, record).planLogin(g, cluster, o, inUse, after)
}

// PlanRevoke revokes a credential that was made for the cluster, and leaves one that the user supplied.
// If this login cannot revoke it, the result says so.
func (c *Cloud) PlanRevoke(g *engine.Graph, record facts.Record, o *Observed, id string, after ...engine.Need) (warning string) {
	if _, kept := c.keyringOf(o.Inventory, record).planRevoke(g, id, "replaced", after...); len(kept) > 0 {
		return kept[0].String()
	}
	return ""
}

func (k *keyring) planLogin(g *engine.Graph, cluster *api.Cluster, o *Observed, inUse string, after []engine.Need) (*engine.Value[facts.CloudLogin], error) {
	session, err := k.Session.ForCluster()
	if err != nil {
		return nil, refusal("openstack.cloud", "%v", err)
	}
	supplied := func(l facts.CloudLogin, detail string) *engine.Value[facts.CloudLogin] {
		return g.Add(stepTo(engine.Update, kindCredential, k.name, detail, after...), func(context.Context) (facts.CloudLogin, error) { return l, nil })
	}
	switch entry := cluster.Spec.OpenStack.ClusterCloud; {
	case entry != "" && o.noClusterLogin != nil:
		return nil, refusal(clusterCloudPath, "%v", o.noClusterLogin)
	case entry != "":
		return supplied(o.clusterLogin, fmt.Sprintf("that of the entry %q goes into the cluster", entry)), nil
	case k.Session.Restricted && session.CredentialID == "":
		return nil, refusal(clusterCloudPath, "a token from a restricted application credential cannot make one for the cluster; name an entry that has one")
	case k.Session.Restricted:
		return supplied(session, "your own goes into the cluster, since it is restricted and cannot make another"), nil
	}

	step := stepTo(engine.Create, kindCredential, k.name, "an application credential of "+k.Session.UserName, after...)
	if len(without(idsOf(k.own), []string{inUse})) > 0 {
		step.Changes[0].Action, step.Changes[0].Detail = engine.Replace, "the secret of the last never reached the cluster"
	}
	return g.Add(step, func(ctx context.Context) (facts.CloudLogin, error) {
		made, err := k.issue(ctx, inUse, cluster.Spec.OnHosts())
		session.CredentialID, session.CredentialSecret = made.ID, made.Secret
		return session, err
	}), nil
}

// planRevoke plans a revocation, or says why there can be none.
func (k *keyring) planRevoke(g *engine.Graph, id, why string, after ...engine.Need) (engine.Need, []Kept) {
	const remedy = "can revoke it with `openstack application credential delete`"
	credential, own := byID(k.own, id)
	switch owner, theirs := k.colleague(id); {
	case theirs:
		return nil, []Kept{{Kind: kindCredential, ID: id, Why: fmt.Sprintf("it belongs to %s, who %s", owner, remedy)}}
	case k.hidden != nil && k.noted(id):
		return nil, []Kept{{Kind: kindCredential, ID: id, Why: fmt.Sprintf("this login cannot list credentials; with one that can, %s %s", k.Session.UserName, remedy)}}
	case !own:
		return nil, nil
	case k.Session.Restricted:
		return nil, []Kept{{Kind: kindCredential, Name: credential.Name, ID: id, Why: fmt.Sprintf("this login is restricted; with a password, %s %s", k.Session.UserName, remedy)}}
	}
	return g.Do(stepTo(engine.Delete, kindCredential, credential.Name, why, after...), func(ctx context.Context) error {
		now, err := k.current(ctx)
		if err := cmp.Or(err, now.hidden); err != nil {
			return err
		}
		return now.revoke(ctx, id)
	}), nil
}

var errNoEntry = errors.New("the entry cannot be read")

// logInAsCluster tries the entry that is to go into the cluster.
func (c *Cloud) logInAsCluster(ctx context.Context, entry string) (none facts.CloudLogin, _ error) {
	request := c.request
	request.Cloud, request.Region = entry, c.Session.Region
	config, err := login.Resolve(request)
	if err != nil {
		return none, fmt.Errorf("%w: %w", errNoEntry, err)
	}
	session, err := logIn(ctx, config)
	if err != nil {
		return none, err
	}
	if session.ProjectID != c.Session.ProjectID {
		return none, fmt.Errorf("%s logs in to the project %s, and the cluster is in %s", config.Source, session.ProjectName, c.Session.ProjectName)
	}
	l, err := session.ForCluster()
	if err == nil && l.CredentialID == "" {
		return none, fmt.Errorf("%s logs in with a password or a token, which never goes into a cluster; "+
			"give it one from `openstack application credential create`, or leave this out to have one made", config.Source)
	}
	return l, err
}
