package balancer

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"
)

// connectAttempts is HAProxy's one try and three retries, as an amphora sets it up.
const connectAttempts = 4

func (b *Balancer) accept(socket *net.TCPListener, port uint16) {
	for {
		client, err := socket.AcceptTCP()
		if err != nil {
			if !errors.Is(err, net.ErrClosed) {
				b.report(err)
			}
			return
		}
		go b.proxy(client, port)
	}
}

func (b *Balancer) proxy(client *net.TCPConn, port uint16) {
	defer client.Close()
	for range connectAttempts {
		l, source, address := b.pick(port)
		if !address.IsValid() {
			return
		}
		ctx, cancel := context.WithTimeout(b.ctx, l.ConnectTimeout)
		member, err := b.network.Dial(ctx, source, address)
		cancel()
		if err == nil {
			Splice(b.ctx, client, member, l.IdleTimeout, func() {})
			return
		}
	}
}

// pick takes the healthy members in turn. With none, the member's address is not valid.
func (b *Balancer) pick(port uint16) (l Listener, source netip.Addr, member netip.AddrPort) {
	b.mu.Lock()
	defer b.mu.Unlock()
	l, _ = b.listener(port)
	if members := b.healthy(l); len(members) > 0 {
		b.turn[port]++
		member = members[b.turn[port]%len(members)]
	}
	return l, b.config.Source, member
}

// Splice copies both ways, calling moved for each read, and closes both connections when both directions have ended,
// when ctx does, or when nothing has moved for the idle time (if that is not zero).
func Splice(ctx context.Context, a, b *net.TCPConn, idle time.Duration, moved func()) {
	hangUp := func() {
		a.Close()
		b.Close()
	}
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	onRead := moved
	if idle > 0 {
		timer := time.AfterFunc(idle, hangUp)
		defer timer.Stop()
		onRead = func() {
			timer.Reset(idle)
			moved()
		}
	}
	var directions sync.WaitGroup
	for to, from := range map[*net.TCPConn]*net.TCPConn{a: b, b: a} {
		directions.Go(func() {
			if _, err := io.Copy(to, watchedReader{from, onRead}); err != nil || to.CloseWrite() != nil {
				hangUp()
			}
		})
	}
	directions.Wait()
}

type watchedReader struct {
	io.Reader
	onRead func()
}

func (r watchedReader) Read(p []byte) (int, error) {
	defer r.onRead()
	return r.Reader.Read(p)
}
