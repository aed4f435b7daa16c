// Package magnum reads and plans Magnum's cluster templates and clusters.
package magnum

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/sync/semaphore"

	"kubestead/internal/managed/reconcile"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
)

// Each call asks for the oldest microversion that has what it needs, so that no call is spent on agreeing on one.
const (
	baseVersion       = 1
	resizeVersion     = 7
	upgradeVersion    = 8
	nodeGroupsVersion = 9
	noWorkersVersion  = 10
)

// Client reaches Magnum in one project. Its exported methods retry passing errors themselves.
type Client struct {
	session *login.Session
	writing *semaphore.Weighted
}

// New makes no call. If the cloud has no Magnum, calls give login.ErrNoService.
func New(session *login.Session) *Client { return &Client{session, semaphore.NewWeighted(everyWrite)} }

func (c *Client) at(version int) rest.Service {
	return rest.Open(c.session, login.Magnum, rest.Dialect{
		Name: "Magnum", Fault: readFault,
		Headers: map[string]string{"OpenStack-API-Version": fmt.Sprintf("container-infra 1.%d", version)},
	})
}

func readFault(body []byte) string {
	var answer struct{ Errors []struct{ Detail string } }
	if json.Unmarshal(body, &answer) != nil || len(answer.Errors) == 0 {
		return ""
	}
	return hidePasswords(answer.Errors[0].Detail)
}

func call[T any](ctx context.Context, s rest.Service, method, path string, body any) (*T, error) {
	var result T
	if err := s.Call(ctx, method, path, body, &result); err != nil {
		return nil, err
	}
	return &result, nil
}

func templatePath(id string) string { return "clustertemplates/" + url.PathEscape(id) }
func clusterPath(id string) string  { return "clusters/" + url.PathEscape(id) }

// owns tells the project's objects from public ones, and from those that an administrator sees of others.
func (c *Client) owns(project string) bool { return project == "" || project == c.session.ProjectID }

func (c *Client) templates(ctx context.Context) ([]*Template, error) {
	return c.at(baseVersion).List[*Template](ctx, "clustertemplates", "clustertemplates", nil)
}

func (c *Client) ownTemplates(all []*Template) []*Template {
	return slices.DeleteFunc(slices.Clone(all), func(t *Template) bool { return !c.owns(t.ProjectID) })
}

// usableTemplates are the project's and the public ones.
func (c *Client) usableTemplates(all []*Template) []*Template {
	return slices.DeleteFunc(slices.Clone(all), func(t *Template) bool { return !c.owns(t.ProjectID) && !t.Public })
}

func (c *Client) clusters(ctx context.Context) ([]*Cluster, error) {
	return c.at(baseVersion).List[*Cluster](ctx, "clusters/detail", "clusters", nil)
}

func (c *Client) ownClusters(all []*Cluster) []*Cluster {
	return slices.DeleteFunc(slices.Clone(all), func(k *Cluster) bool { return !c.owns(k.ProjectID) })
}

func (c *Client) cluster(ctx context.Context, id string) (*Cluster, error) {
	return call[Cluster](ctx, c.at(baseVersion), http.MethodGet, clusterPath(id), nil)
}

// findCluster looks among the project's.
func (c *Client) findCluster(ctx context.Context, ref string) (*Cluster, bool, error) {
	all, err := c.clusters(ctx)
	if err != nil {
		return nil, false, err
	}
	return reconcile.Find("Magnum cluster", ref, c.ownClusters(all))
}

func (c *Client) nodeGroups(ctx context.Context, clusterID string) (nodeGroups, error) {
	return c.at(nodeGroupsVersion).List[nodeGroup](ctx, clusterPath(clusterID)+"/nodegroups", "nodegroups", nil)
}

// Template finds one of the project's or a public one, by name or ID.
func (c *Client) Template(ctx context.Context, ref string) (*Template, error) {
	all, err := reconcile.Read(ctx, c.templates)
	if err != nil {
		return nil, err
	}
	return reconcile.Require("Magnum template", ref, c.usableTemplates(all))
}

// ListTemplates describes the project's templates.
func (c *Client) ListTemplates(ctx context.Context) ([]reconcile.Summary, error) {
	all, err := reconcile.Read(ctx, c.templates)
	return summarize(c.ownTemplates(all)), err
}

// ListClusters describes the project's clusters.
func (c *Client) ListClusters(ctx context.Context) ([]reconcile.Summary, error) {
	all, err := reconcile.Read(ctx, c.clusters)
	return summarize(c.ownClusters(all)), err
}

func summarize[T reconcile.Subject](all []T) (summaries []reconcile.Summary) {
	for _, one := range all {
		summaries = append(summaries, one.Summaries()...)
	}
	return summaries
}
