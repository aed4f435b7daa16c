package openstack

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
	"kubestead/internal/openstack/rest"
)

// keyring is one cluster's application credentials. Keystone shows a user only their own, so the ledger names everybody's.
type keyring struct {
	*Cloud
	name, uniqueName string
	// resource tells the cluster from namesakes in other regions, which share Keystone.
	resource string
	own      []rest.Credential
	// hidden says why own may lack some.
	hidden error
	ledger ledger
}

// credentialList is what Keystone shows of the login's user's credentials, or why it shows none.
type credentialList struct {
	all    []rest.Credential
	hidden error
}

func (c *Cloud) keyringOf(inv *Inventory, record facts.Record) *keyring {
	k := &keyring{Cloud: c, name: inv.Name, uniqueName: record.UniqueName(inv.Name), resource: "credential/" + record.UID + "/" + url.PathEscape(c.Session.Region)}
	k.see(inv.project.credentials, inv.project.groups)
	return k
}

func (k *keyring) see(credentials credentialList, groups []rest.SecurityGroup) {
	k.own, k.hidden = k.ownedBy(k.name, credentials.all)[k.resource], credentials.hidden
	k.ledger = k.ledgerOf(k.name, k.uniqueName, groups)
}

// current is the keyring as it is now, for a step.
func (k keyring) current(ctx context.Context) (*keyring, error) {
	credentials, credentialsErr := k.listCredentials(ctx)
	groups, groupsErr := k.api.Groups.List(ctx)
	k.see(credentials, groups)
	return &k, cmp.Or(credentialsErr, groupsErr)
}

// listCredentials does not fail on a cloud that has none, or that closes them to this login.
func (c *Cloud) listCredentials(ctx context.Context) (credentialList, error) {
	all, err := c.api.Credentials.List(ctx)
	if rest.Is(err, http.StatusForbidden) {
		return credentialList{hidden: err}, nil
	}
	if !rest.Is(err, http.StatusNotFound) {
		return credentialList{all: all}, err
	}
	groups, unread := c.api.Groups.List(ctx)
	if unread != nil {
		return credentialList{}, unread
	}
	// Where a ledger names a credential, the cloud has them, and the 404 is a broken proxy's.
	namesOne := func(g rest.SecurityGroup) bool { return c.markOf(g) != mark{} && len(ledger{g}.credentialIDs()) > 0 }
	if slices.ContainsFunc(groups, namesOne) {
		return credentialList{}, engine.Passing(err)
	}
	return credentialList{hidden: err}, nil
}

func credentialTag(id string) string { return "credential=" + id }
func ownerKey(id string) string      { return fmt.Sprintf("owner-%.8s", id) }

// credentialIDs are those that credentialTag has put in the ledger.
func (l ledger) credentialIDs() []string { return l.values("credential") }

var unfitForTag = regexp.MustCompile(`[^\w@.+-]`)

// me is the login's user in the ledger: the start of the ID, which tells namesakes apart, and the name, with ~ for a dot.
func (k *keyring) me() string {
	return fmt.Sprintf("%.6s:%.38s", k.Session.UserID, strings.ReplaceAll(unfitForTag.ReplaceAllString(k.Session.UserName, "_"), ".", "~"))
}

func (k *keyring) ownerTag(id string) string { return ownerKey(id) + "=" + k.me() }

// colleague names the owner of a credential that somebody else made for the cluster.
func (k *keyring) colleague(id string) (name string, ok bool) {
	owners := k.ledger.values(ownerKey(id))
	if !k.noted(id) || len(owners) == 0 {
		return "", false
	}
	userID, name, _ := strings.Cut(owners[0], ":")
	return strings.ReplaceAll(name, "~", "."), !strings.HasPrefix(k.Session.UserID, userID)
}

// vanished reports whether the login's user made this credential, and it has been deleted.
func (k *keyring) vanished(id string) bool {
	_, theirs := k.colleague(id)
	return k.hidden == nil && k.noted(id) && !theirs && !slices.Contains(idsOf(k.own), id)
}

// noted reports whether the ledger has a credential as one that was made for the cluster.
func (k *keyring) noted(id string) bool { return slices.Contains(k.ledger.Tags, credentialTag(id)) }

// strayOwners are tags that name the login's user as the owner of nothing, since a run died while revoking.
func (k *keyring) strayOwners() []string {
	mine := filter(k.ledger.Tags, func(tag string) bool { return strings.HasSuffix(tag, "="+k.me()) })
	return without(mine, each(append(idsOf(k.own), k.ledger.credentialIDs()...), k.ownerTag))
}

// issue makes a credential. Keystone tells a secret only once, so what an earlier attempt made is of no use and is revoked.
func (k *keyring) issue(ctx context.Context, inUse string, onHosts bool) (made rest.Credential, err error) {
	if k, err = k.current(ctx); err != nil {
		return made, err
	}
	for _, id := range distinct(append(idsOf(k.own), filter(k.ledger.credentialIDs(), k.vanished)...)) {
		if id == inUse && !k.vanished(id) {
			continue
		}
		if err := k.revoke(ctx, id); err != nil {
			return made, err
		}
	}
	if err := k.strike(ctx, k.ledger, k.strayOwners()...); err != nil {
		return made, err
	}
	if k.ledger.ID == "" && onHosts {
		head := rest.Header{Name: k.uniqueName + "-" + theLedger, Description: mark{cluster: k.uniqueName, resource: theLedger}.String()}
		if k.ledger.SecurityGroup, err = k.api.Groups.Create(ctx, rest.SecurityGroup{Header: head}); err != nil {
			return made, err
		}
	}
	made, err = k.api.Credentials.Create(ctx, rest.Credential{
		Name: "kubestead-" + k.uniqueName + "-" + strings.ToLower(rand.Text()[:6]), Description: mark{cluster: k.name, resource: k.resource}.String(),
		Roles: k.delegatedRoles(),
	})
	if rest.Is(err, http.StatusForbidden) || rest.Is(err, http.StatusNotFound) {
		return made, fmt.Errorf("%w; if this login cannot make application credentials, set %s to an entry that has one", err, clusterCloudPath)
	} else if err != nil {
		return made, err
	}
	// Starting again would throw a good credential away, and its tags might land after they were struck.
	return made, engine.Retry(ctx, func(ctx context.Context) error {
		return k.note(ctx, k.ledger, k.ownerTag(made.ID), credentialTag(made.ID))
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
