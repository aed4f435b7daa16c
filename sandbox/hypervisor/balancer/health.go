package balancer

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

// Monitor says how members are checked.
type Monitor struct {
	// Type is HTTP, HTTPS or TLS-HELLO. Any other only connects.
	Type           string
	Delay, Timeout time.Duration
	// Rise passes in a row bring a member up, and Fall failures take it down.
	Rise, Fall int
	// ExpectedCodes is "200", "200,202" or "200-204".
	Method, Path, ExpectedCodes string
}

type check struct {
	Monitor
	address netip.AddrPort
}

type health struct {
	up bool
	// left is how many contrary results in a row it takes to change up.
	left int
	stop context.CancelFunc
}

// record takes a result, and says whether the member went up or down.
func (h *health) record(m Monitor, passed bool) (changed bool) {
	if passed != h.up {
		if h.left--; h.left > 0 {
			return false
		}
		h.up, changed = passed, true
	}
	h.left = m.Rise
	if h.up {
		h.left = m.Fall
	}
	return changed
}

func (b *Balancer) syncChecks() {
	wanted := map[check]bool{}
	for _, l := range b.config.Listeners {
		for _, m := range l.Members {
			if l.Monitor != nil {
				wanted[check{*l.Monitor, m.MonitorAddress}] = true
			}
		}
	}
	for c, h := range b.checks {
		if !wanted[c] {
			h.stop()
			delete(b.checks, c)
		}
	}
	for c := range wanted {
		if b.checks[c] == nil {
			ctx, stop := context.WithCancel(b.ctx)
			// As in HAProxy, a new member is up, but only until its first failure.
			b.checks[c] = &health{up: true, left: 1, stop: stop}
			go b.watch(ctx, c, b.checks[c], b.config.Source)
		}
	}
}

func (b *Balancer) watch(ctx context.Context, c check, h *health, source netip.Addr) {
	for ctx.Err() == nil {
		passed := c.passes(ctx, b.network, source)
		b.mu.Lock()
		if ctx.Err() == nil && h.record(c.Monitor, passed) && b.config.Transparent {
			if err := b.loadRules(); err != nil {
				b.report(err)
			}
		}
		b.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-time.After(max(c.Delay, 100*time.Millisecond)):
		}
	}
}

func (c check) passes(ctx context.Context, network Network, source netip.Addr) bool {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	tcp, err := network.Dial(ctx, source, c.address)
	if err != nil {
		return false
	}
	context.AfterFunc(ctx, func() { tcp.Close() })
	var conn net.Conn = tcp
	if c.Type == "HTTPS" || c.Type == "TLS-HELLO" {
		secured := tls.Client(tcp, &tls.Config{InsecureSkipVerify: true}) // An amphora's monitor verifies nothing either.
		if secured.Handshake() != nil {
			return false
		}
		conn = secured
	}
	if c.Type != "HTTP" && c.Type != "HTTPS" {
		return true
	}
	if _, err := fmt.Fprintf(conn, "%s %s HTTP/1.0\r\n\r\n", c.Method, c.Path); err != nil {
		return false
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return expects(c.ExpectedCodes, response.StatusCode)
}

func expects(codes string, status int) bool {
	got := strconv.Itoa(status) // All have three digits, so they compare as text.
	for item := range strings.SplitSeq(strings.ReplaceAll(codes, " ", ""), ",") {
		if first, last, _ := strings.Cut(item, "-"); got == first || first < got && got <= last {
			return true
		}
	}
	return false
}
