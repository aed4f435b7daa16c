// Package cce reads and plans the nodes of clusters in Open Telekom Cloud's Cloud Container Engine.
package cce

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"kubestead/internal/managed/reconcile"
	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
)

// Client reaches CCE in one project. Its exported methods retry passing errors themselves.
type Client struct {
	session *login.Session
	cce     rest.Service
}

// New makes no call. If the cloud has no CCE, calls give login.ErrNoService.
func New(session *login.Session) *Client {
	// CCE wants a Content-Type even on calls without a body.
	dialect := rest.Dialect{Name: "CCE", Headers: map[string]string{"Content-Type": "application/json"}, Fault: readFault}
	return &Client{session, rest.Open(session, login.CCE, dialect)}
}

// readFault reads the documented form and the one seen in use, where only message says what is wrong.
func readFault(body []byte) string {
	var fault map[string]any
	_ = json.Unmarshal(body, &fault) // Any other body is shown as it is.
	var parts []string
	for _, key := range []string{"error_code", "errorCode", "error_msg", "errorMessage", "reason", "message"} {
		text, _ := fault[key].(string)
		if text = strings.TrimSpace(text); text != "" && !slices.Contains(parts, text) {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, ": ")
}

func nodesPath(k *cluster) string         { return "clusters/" + url.PathEscape(k.UID) + "/nodes" }
func nodePath(k *cluster, n *Node) string { return nodesPath(k) + "/" + url.PathEscape(n.UID) }

func (c *Client) clusters(ctx context.Context) ([]*cluster, error) {
	return c.cce.List[*cluster](ctx, "clusters", "items", nil)
}

func (c *Client) nodes(ctx context.Context, k *cluster) (Nodes, error) {
	return c.cce.List[*Node](ctx, nodesPath(k), "items", nil)
}

// nodeCall makes a call whose answer is a Node.
func (c *Client) nodeCall(ctx context.Context, method, path string, body any) (*Node, error) {
	var n Node
	if err := c.cce.Call(ctx, method, path, body, &n); err != nil {
		return nil, err
	}
	return &n, nil
}

func (c *Client) job(ctx context.Context, id string) (j job, err error) {
	err = c.cce.Call(ctx, http.MethodGet, "jobs/"+url.PathEscape(id), nil, &j)
	return j, err
}

// List describes the nodes of all the project's clusters.
func (c *Client) List(ctx context.Context) (summaries []reconcile.Summary, _ error) {
	clusters, err := reconcile.Read(ctx, c.clusters)
	if err != nil {
		return nil, err
	}
	for _, k := range clusters {
		nodes, err := reconcile.Read(ctx, func(ctx context.Context) (Nodes, error) { return c.nodes(ctx, k) })
		if err != nil {
			return nil, err
		}
		for _, s := range nodes.Summaries() {
			s.Detail = "cluster " + k.Name + ", " + s.Detail
			summaries = append(summaries, s)
		}
	}
	return summaries, nil
}
