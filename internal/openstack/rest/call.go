package rest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/gophercloud/gophercloud/v2"
)

const callTimeout = 2 * time.Minute

// service is the way to one of the cloud's APIs.
type service struct {
	name   string
	client *gophercloud.ServiceClient
	// absent says why the catalog gives no client, and is then the result of every call.
	absent error
	// fault is the Dialect's.
	fault func(body []byte) string
	// gate is nil for a Service, whose callers look things up by what is not found.
	gate *gate
}

// request is one call. Its body is sent as JSON, and the answer is decoded into result.
type request struct {
	method, path string
	query        url.Values
	headers      map[string]string
	body, result any
}

func (s service) do(ctx context.Context, r request) (http.Header, error) {
	switch {
	case s.absent != nil:
		return nil, s.absent
	case s.gate == nil:
		return s.send(ctx, r)
	}
	return s.gate.pass(ctx, func() (http.Header, error) { return s.send(ctx, r) })
}

// send makes one call. A change that has started is not cut short by
// cancellation, so that its outcome is known; deadlines still hold.
func (s service) send(ctx context.Context, r request) (http.Header, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	calling, deadline := ctx, time.Now().Add(callTimeout)
	if r.method != http.MethodGet {
		calling = context.WithoutCancel(ctx)
		if d, ok := ctx.Deadline(); ok && d.Before(deadline) {
			deadline = d
		}
	}
	calling, cancel := context.WithDeadline(calling, deadline)
	defer cancel()

	address := s.client.ServiceURL(r.path)
	if len(r.query) > 0 {
		address += "?" + r.query.Encode()
	}
	answer, err := s.client.Request(calling, r.method, address, &gophercloud.RequestOpts{ //nolint:bodyclose // gophercloud closes it
		JSONBody: r.body, JSONResponse: r.result, MoreHeaders: r.headers,
		OkCodes: []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent},
	})
	switch {
	case err == nil:
		return answer.Header, nil
	case r.method == http.MethodGet && ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, s.explain(r, err)
}

// unwrap fails on an answer without the key, which must never pass for an empty list.
func (s service) unwrap(answer map[string]json.RawMessage, key string, into any) error {
	if err := json.Unmarshal(answer[key], into); err != nil {
		return fmt.Errorf("%s's answer has no readable %q: %w", s.name, key, err)
	}
	return nil
}
