package openstack

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
)

const (
	kindCredential   = "credential"
	clusterCloudPath = "openstack.clusterCloud"
)

// keyring is one cluster's application credentials. Keystone shows a user only their own, so the ledger names everybody's.
type keyring struct {
	*Cloud
	name, uniqueName string
	// resource tells the cluster from namesakes in other regions, which share Keystone.
	resource string
	own      []rest.Credential
	ledger   ledger
}

func (c *Cloud) keyringOf(inv *Inventory, record facts.Record) *keyring {
	k := &keyring{Cloud: c, name: inv.Name, uniqueName: record.UniqueName(inv.Name), resource: "credential/" + record.UID + "/" + url.PathEscape(c.Session.Region)}
	k.see(inv.project.credentials, inv.project.groups)
	return k
}

func (k *keyring) see(credentials []rest.Credential, groups []rest.SecurityGroup) {
	k.own, k.ledger = ownedBy(k.Cloud, k.name, credentials)[k.resource], k.ledgerOf(k.name, k.uniqueName, groups)
}

// current is the keyring as it is now, for a step.
func (k keyring) current(ctx context.Context) (*keyring, error) {
	credentials, credentialsErr := k.listCredentials(ctx)
	groups, groupsErr := k.api.Groups.List(ctx)
	k.see(credentials, groups)
	return &k, cmp.Or(credentialsErr, groupsErr)
}

// listCredentials takes a cloud that has them turned off for one that has none.
func (c *Cloud) listCredentials(ctx context.Context) ([]rest.Credential, error) {
	all, err := c.api.Credentials.List(ctx)
	if rest.Is(err, http.StatusForbidden) || rest.Is(err, http.StatusNotFound) {
		return nil, nil
	}
	return all, err
}

func credentialTag(id string) string { return "credential=" + id }
func ownerKey(id string) string      { return fmt.Sprintf("owner-%.8s", id) }

var unfitForTag = regexp.MustCompile(`[^\w@.+-]`)

// me is the login's user in the ledger: the start of the ID, which tells namesakes apart, and the name, with ~ for a dot.
func (k *keyring) me() string {
	return fmt.Sprintf("%.6s:%.38s", k.Session.UserID, strings.ReplaceAll(unfitForTag.ReplaceAllString(k.Session.UserName, "_"), ".", "~"))
}

// colleague names the owner of a credential that somebody else made for the cluster.
func (k *keyring) colleague(id string) (name string, ok bool) {
	owners := k.ledger.values(ownerKey(id))
	if !slices.Contains(k.ledger.Tags, credentialTag(id)) || len(owners) == 0 {
		return "", false
	}
	userID, name, _ := strings.Cut(owners[0], ":")
	return strings.ReplaceAll(name, "~", "."), !strings.HasPrefix(k.Session.UserID, userID)
}

// vanished reports whether the login's user made this credential, and it has been deleted.
func (k *keyring) vanished(id string) bool {
	_, theirs := k.colleague(id)
	return slices.Contains(k.ledger.Tags, credentialTag(id)) && !theirs && !slices.Contains(idsOf(k.own), id)
}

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

func refusal(path, format string, args ...any) error {
	return engine.Refuse(api.Problems{{Path: path, Message: fmt.Sprintf(format, args...)}})
}

func (k *keyring) planLogin(g *engine.Graph, cluster *api.Cluster, o *Observed, inUse string, after []engine.Need) (*engine.Value[facts.CloudLogin], error) {
	session, err := k.Session.ForCluster()
	if err != nil {
		return nil, refusal("openstack.cloud", "%v", err)
	}
	supplied := func(l facts.CloudLogin, detail string) *engine.Value[facts.CloudLogin] {
		return engine.Add(g, stepTo(engine.Update, kindCredential, k.name, detail, after...), func(context.Context) (facts.CloudLogin, error) { return l, nil })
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
	return engine.Add(g, step, func(ctx context.Context) (facts.CloudLogin, error) {
		made, err := k.issue(ctx, inUse, cluster.Spec.OnHosts())
		session.CredentialID, session.CredentialSecret = made.ID, made.Secret
		return session, err
	}), nil
}

// issue makes a credential. Keystone tells a secret only once, so what an earlier attempt made is of no use and is revoked.
func (k *keyring) issue(ctx context.Context, inUse string, onHosts bool) (made rest.Credential, err error) {
	if k, err = k.current(ctx); err != nil {
		return made, err
	}
	for _, id := range distinct(append(idsOf(k.own), filter(k.ledger.values("credential"), k.vanished)...)) {
		if id == inUse && !k.vanished(id) {
			continue
		}
		if err := k.revoke(ctx, id); err != nil {
			return made, err
		}
	}
	if k.ledger.ID == "" && onHosts {
		head := rest.Header{Name: k.uniqueName + "-" + theLedger, Description: mark{cluster: k.uniqueName, resource: theLedger}.String()}
		if k.ledger.SecurityGroup, err = k.api.Groups.Create(ctx, rest.SecurityGroup{Header: head}); err != nil {
			return made, err
		}
	}
	made, err = k.api.Credentials.Create(ctx, rest.Credential{Roles: k.delegatedRoles(), Header: rest.Header{
		Name: "kubestead-" + k.uniqueName + "-" + strings.ToLower(rand.Text()[:6]), Description: mark{cluster: k.name, resource: k.resource}.String(),
	}})
	if rest.Is(err, http.StatusForbidden) || rest.Is(err, http.StatusNotFound) {
		return made, fmt.Errorf("%w; if this login cannot make application credentials, set %s to an entry that has one", err, clusterCloudPath)
	} else if err != nil {
		return made, err
	}
	// Starting again would throw a good credential away, and its tags might land after they were struck.
	return made, engine.Retry(ctx, func(ctx context.Context) error {
		return k.note(ctx, k.ledger, ownerKey(made.ID)+"="+k.me(), credentialTag(made.ID))
	})
}

// delegatedRoles keeps an administrator's power, which reaches all projects, out of the cluster.
func (k *keyring) delegatedRoles() []rest.Header {
	roles := k.Session.Roles
	if !slices.Contains(roles, "admin") || !slices.Contains(roles, "member") {
		return nil
	}
	return each(without(roles, []string{"admin", "manager"}), func(name string) rest.Header { return rest.Header{Name: name} })
}

func (k *keyring) revoke(ctx context.Context, id string) error {
	if slices.Contains(idsOf(k.own), id) {
		if err := remove(ctx, k.api.Credentials, id); err != nil {
			return err
		}
	}
	return k.strike(ctx, k.ledger, credentialTag(id), ownerKey(id)+"=")
}

// planRevoke plans a revocation, or says why there can be none.
func (k *keyring) planRevoke(g *engine.Graph, id, why string, after ...engine.Need) (engine.Need, []Kept) {
	const remedy = "can revoke it with `openstack application credential delete`"
	credential, own := byID(k.own, id)
	switch owner, theirs := k.colleague(id); {
	case theirs:
		return nil, []Kept{{Kind: kindCredential, ID: id, Why: fmt.Sprintf("it belongs to %s, who %s", owner, remedy)}}
	case !own:
		return nil, nil
	case k.Session.Restricted:
		return nil, []Kept{{Kind: kindCredential, Name: credential.Name, ID: id, Why: fmt.Sprintf("this login is restricted; with a password, %s %s", k.Session.UserName, remedy)}}
	}
	return g.Do(stepTo(engine.Delete, kindCredential, credential.Name, why, after...), func(ctx context.Context) error {
		now, err := k.current(ctx)
		if err != nil {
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

// Kept is something of the cluster's that stays in the cloud.
type Kept struct {
	Kind string `json:"kind"`
	Name string `json:"name,omitempty"`
	ID   string `json:"id"`
	Why  string `json:"why"`
}

func (k Kept) String() string {
	return fmt.Sprintf("the %s %s is kept: %s", k.Kind, strings.TrimSpace(k.Name+" "+k.ID), k.Why)
}
