//go:build unix

package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"kubestead/internal/openstack/login"
	"kubestead/internal/openstack/rest"
	"kubestead/sandbox/cloudsim"
)

// cloud is a simulator without quotas, which counts the calls of all but its operator.
type cloud struct {
	server         *httptest.Server
	nova           rest.Service
	calls, changes atomic.Int64
}

// startCloud writes its clouds.yaml to dir.
func startCloud(ctx context.Context, dir string) (*cloud, error) {
	latency := cloudsim.TypicalLatency()
	for _, d := range []*time.Duration{&latency.Read, &latency.Write, &latency.Port, &latency.Router} {
		*d /= time.Duration(*hasten)
	}
	sim := cloudsim.New(cloudsim.Options{Latency: latency})
	c := &cloud{server: httptest.NewServer(sim)}
	if err := os.WriteFile(filepath.Join(dir, "clouds.yaml"), sim.CloudsYAML(c.server.URL), 0o600); err != nil {
		return nil, err
	}
	config, err := login.Resolve(login.Request{Cloud: "sandbox-admin", Environ: []string{}, Dirs: []string{dir}})
	if err != nil {
		return nil, err
	}
	operator, err := config.Connect(ctx)
	if err != nil {
		return nil, err
	}
	c.nova = rest.Open(operator, login.Compute, rest.Dialect{Name: "Nova"})
	sim.Inject(func(call cloudsim.Call) cloudsim.Fault {
		if c.calls.Add(1); call.Method != http.MethodGet && call.Service != cloudsim.Identity {
			c.changes.Add(1)
		}
		return cloudsim.Fault{}
	})
	lift := func(service login.Service, path, wrapper string, quotas ...string) error {
		limits := rest.Fields{}
		for _, quota := range quotas {
			limits[quota] = -1
		}
		return rest.Open(operator, service, rest.Dialect{Name: string(service)}).Call(ctx, http.MethodPut, path+sim.ProjectID("sandbox"), rest.Fields{wrapper: limits}, nil)
	}
	return c, errors.Join(
		lift(login.Compute, "os-quota-sets/", "quota_set", "instances", "cores", "ram", "server_groups"),
		lift(login.Volume, "os-quota-sets/", "quota_set", "volumes", "gigabytes"),
		lift(login.Network, "quotas/", "quota", "port"),
	)
}

// markJoined does to the servers what bringing Kubernetes up does.
func (c *cloud) markJoined(ctx context.Context) error {
	servers, err := c.nova.List[rest.Header](ctx, "servers", "servers", url.Values{"all_tenants": {"1"}})
	for _, server := range servers {
		if err := c.nova.Call(ctx, http.MethodPost, "servers/"+server.ID+"/metadata", rest.Fields{"metadata": rest.Fields{"kubestead.joined": "true"}}, nil); err != nil {
			return err
		}
	}
	return err
}
