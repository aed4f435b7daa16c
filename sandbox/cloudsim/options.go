package cloudsim

import (
	"cmp"
	"time"
)

// Options shape a cloud. The zero value is a complete cloud in which everything is instant.
type Options struct {
	// NoOctavia and NoCinder leave those services out of the catalog and off the listener.
	NoOctavia, NoCinder bool
	// OctaviaProviders are among "amphora" and "ovn"; the first is the default. Left out: both.
	OctaviaProviders []string
	Latency          Latency
	// PageSize is the most that one list call returns, whatever it asks for. Left out: 1000.
	PageSize int
	// MaxNovaMicroversion is N of the newest compute API, 2.N. Left out: 93, as in Zed.
	MaxNovaMicroversion int
	// TokenLifetime is an hour when left out.
	TokenLifetime time.Duration
	// SoftDelete keeps a deleted server, with its ports and quota, until it is force-deleted.
	SoftDelete bool
	// MembersMigrate relaxes Nova's default policy.
	MembersMigrate Migration
	// Now replaces the wall clock, so that a test decides when transitions end and tokens expire.
	Now func() time.Time
}

// Latency says how long things take. Calls wait in real time and side by side; transitions follow Options.Now.
// A transition that takes no time still shows in the answer that starts it, and is over by the next call.
type Latency struct {
	// Read is any GET or HEAD.
	Read time.Duration
	// Write is any other call that is not named below.
	Write time.Duration
	// Port is a change to a port.
	Port time.Duration
	// Router is a change to a router or a floating IP.
	Router time.Duration

	// ServerPlace runs from a server's creation until it has a host, and ServerBoot from then until ACTIVE.
	ServerPlace, ServerBoot time.Duration
	// ServerPower is a stop, start, reboot or migration.
	ServerPower time.Duration
	// ServerDelete is how long a deleted server lingers.
	ServerDelete time.Duration
	// Volume is how long a volume is creating, attaching, detaching or deleting.
	Volume time.Duration
	// Amphora is how long a new amphora balancer is PENDING_CREATE.
	Amphora time.Duration
	// Balancer is any other PENDING state of a balancer.
	Balancer time.Duration
}

// TypicalLatency is about what a small, real control plane takes.
func TypicalLatency() Latency {
	return Latency{
		Read: 100 * time.Millisecond, Write: 300 * time.Millisecond, Port: 600 * time.Millisecond, Router: 2 * time.Second,
		ServerPlace: 2 * time.Second, ServerBoot: 4 * time.Second, ServerPower: time.Second, ServerDelete: 2 * time.Second,
		Volume: time.Second, Amphora: 14 * time.Second, Balancer: time.Second,
	}
}

func (o Options) withDefaults() Options {
	o.PageSize = cmp.Or(o.PageSize, 1000)
	o.MaxNovaMicroversion = cmp.Or(o.MaxNovaMicroversion, 93)
	o.TokenLifetime = cmp.Or(o.TokenLifetime, time.Hour)
	if len(o.OctaviaProviders) == 0 {
		o.OctaviaProviders = []string{"amphora", "ovn"}
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	return o
}
