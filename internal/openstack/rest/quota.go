package rest

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
)

// Usage is one quota. A negative Limit is no limit.
type Usage struct{ Limit, Used int }

// Quotas are one service's, by its own names for them.
type Quotas map[string]Usage

// ComputeQuotas reads Nova's.
func (c *Client) ComputeQuotas(ctx context.Context) (Quotas, error) {
	return c.nova.quotas(ctx, "os-quota-sets/"+c.ProjectID+"/detail", nil, "quota_set")
}

// NetworkQuotas reads Neutron's.
func (c *Client) NetworkQuotas(ctx context.Context) (Quotas, error) {
	return c.neutron.quotas(ctx, "quotas/"+c.ProjectID+"/details.json", nil, "quota")
}

// VolumeQuotas reads Cinder's.
func (c *Client) VolumeQuotas(ctx context.Context) (Quotas, error) {
	return c.cinder.quotas(ctx, "os-quota-sets/"+c.ProjectID, url.Values{"usage": {"true"}}, "quota_set")
}

// BalancerLimit reads Octavia's quota of balancers, which comes without their number.
func (c *Client) BalancerLimit(ctx context.Context) (int, error) {
	var answer struct {
		Quota struct {
			Limit int `json:"load_balancer"`
		}
	}
	answer.Quota.Limit = -1 // stays for a null
	_, err := c.octavia.do(ctx, request{method: http.MethodGet, path: "lbaas/quotas/" + c.ProjectID, result: &answer})
	return answer.Quota.Limit, err
}

func (s service) quotas(ctx context.Context, path string, query url.Values, key string) (Quotas, error) {
	var answer, entries map[string]json.RawMessage
	if _, err := s.do(ctx, request{method: http.MethodGet, path: path, query: query, result: &answer}); err != nil {
		return nil, err
	}
	if err := s.unwrap(answer, key, &entries); err != nil {
		return nil, err
	}
	quotas := Quotas{}
	for name, entry := range entries {
		var q struct {
			Limit, Used, Reserved int
			InUse                 int `json:"in_use"`
		}
		if json.Unmarshal(entry, &q) == nil { // the project's ID is among the entries
			quotas[name] = Usage{Limit: q.Limit, Used: q.Used + q.InUse + q.Reserved}
		}
	}
	return quotas, nil
}
