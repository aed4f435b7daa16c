package cloudsim_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kubestead/sandbox/cloudsim"
)

const networks, ownNetworks = "/network/v2.0/networks", "/network/v2.0/networks?name=net"

func TestFaultsBeforeAndAfterTheEffect(t *testing.T) {
	for afterEffect, made := range map[bool]string{false: "1", true: "3"} {
		cloud := cloudsim.New(cloudsim.Options{})
		c := login(t, cloud, "sandbox")
		cloud.Inject(cloudsim.Matching("POST", "networks$", 2, cloudsim.Fault{Status: 503, AfterEffect: afterEffect}))
		for _, status := range []int{503, 503, 201} {
			c.want(status, "POST "+networks, `{"network": {"name": "net"}}`)
		}
		c.want(200, "GET "+ownNetworks).has("networks.#", made)
	}
}

func TestFaultsSpareTheOperatorAndCanBeRemoved(t *testing.T) {
	cloud := cloudsim.New(cloudsim.Options{})
	member, admin := login(t, cloud, "sandbox"), login(t, cloud, "sandbox-admin")
	before := len(cloud.Calls())
	remove := cloud.Inject(cloudsim.Matching("", "", 0, cloudsim.Fault{Status: 429, RetryAfter: 1500 * time.Millisecond}))
	if got := member.send("GET", networks, "").Header().Get("Retry-After"); got != "2" {
		t.Errorf("Retry-After is %q", got)
	}
	admin.want(200, "GET "+networks)
	remove()
	member.want(200, "GET "+ownNetworks)
	want := []cloudsim.Call{
		{Method: "GET", Service: cloudsim.Network, Path: "/v2.0/networks", Status: 429},
		{Method: "GET", Service: cloudsim.Network, Path: "/v2.0/networks", Query: "name=net", Status: 200},
	}
	if got := cloud.Calls()[before:]; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	cloud.ExpireTokens()
	member.want(401, "GET "+networks)
	admin.want(200, "GET "+networks)
}

func TestLostAnswers(t *testing.T) {
	for _, fault := range []cloudsim.Fault{{Hang: true, AfterEffect: true}, {Drop: true, AfterEffect: true}} {
		cloud := cloudsim.New(cloudsim.Options{})
		c, server := login(t, cloud, "sandbox"), httptest.NewServer(cloud)
		ctx, giveUp := context.WithCancel(t.Context())
		cloud.Inject(func(call cloudsim.Call) cloudsim.Fault {
			if call.Method != http.MethodPost {
				return cloudsim.Fault{}
			}
			if fault.Hang {
				giveUp()
			}
			return fault
		})
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+networks, strings.NewReader(`{"network": {"name": "net"}}`))
		request.Header.Set("X-Auth-Token", c.token)
		response, err := server.Client().Do(request)
		if err == nil {
			response.Body.Close()
		}
		if err == nil || errors.Is(err, context.Canceled) != fault.Hang {
			t.Errorf("%+v: got %v", fault, err)
		}
		server.Close()
		giveUp()
		c.want(200, "GET "+ownNetworks).has("networks.#", "1")
	}
}

func TestCallThatTakesEffectAfterItsFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud := cloudsim.New(cloudsim.Options{})
		c := login(t, cloud, "sandbox")
		cloud.Inject(cloudsim.Matching("POST", "networks$", 1, cloudsim.Fault{Status: 504, LateEffect: time.Minute}))
		c.want(504, "POST "+networks, `{"network": {"name": "net"}}`)
		c.want(200, "GET "+ownNetworks).has("networks.#", "0")
		time.Sleep(time.Minute)
		c.want(200, "GET "+ownNetworks).has("networks.#", "1")
	})
}

func TestServersInError(t *testing.T) {
	cloud := cloudsim.New(cloudsim.Options{})
	c := login(t, cloud, "sandbox")
	cloud.FailNextServer("a", "out of luck")
	c.want(200, "GET "+c.server("a", noNetworks)).has("server.status", "ERROR").has("server.fault.message", "out of luck").has("server.hostId", "")
	second := c.server("a", noNetworks)
	id := c.want(200, "GET "+second).has("server.status", "ACTIVE").text("server.id")
	if cloud.BreakServer("b", "") || !cloud.BreakServer(id, "the host died") {
		t.Error("BreakServer found the wrong servers")
	}
	c.want(200, "GET "+second).has("server.status", "ERROR").has("server.fault.message", "the host died")
}

func TestABalancerInErrorCanOnlyBeDeleted(t *testing.T) {
	cloud := cloudsim.New(cloudsim.Options{})
	c := login(t, cloud, "sandbox")
	_, subnet := c.subnet("10.0.0.0/24")
	path := balancers + "/" + c.want(201, "POST "+balancers, `{"loadbalancer": {"name": "lb", "vip_subnet_id": %q}}`, subnet).text("loadbalancer.id")
	cloud.BreakBalancer("lb")
	c.want(200, "GET "+path).has("loadbalancer.provisioning_status", "ERROR")
	c.want(409, "PUT "+path, `{"loadbalancer": {"name": "other"}}`)
	c.want(204, "DELETE "+path)
	c.want(404, "GET "+path)
	c.want(204, "DELETE /network/v2.0/subnets/"+subnet)
}

func TestRepublishedImage(t *testing.T) {
	cloud := cloudsim.New(cloudsim.Options{})
	cloud.DeleteImages("debian-12")
	id := cloud.AddImage("debian-12")
	login(t, cloud, "sandbox").want(200, "GET /image/v2/images?name=debian-12").has("images.#", "1").has("images.0.id", id)
}
