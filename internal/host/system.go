package host

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// System is what a machine's setup depends on.
type System struct {
	// Name is the distribution's own, as in "Ubuntu 24.04.1 LTS".
	Name string
	// Family is nil for a distribution of an unknown kind.
	Family *Family
	// Arch is Go's name for the processor.
	Arch     string
	CgroupV1 bool
	Swap     bool
	// Resolved says that /etc/resolv.conf leads to systemd-resolved, which pods cannot reach.
	Resolved bool
	// ConntrackFixed says that the size of the connection table cannot be changed.
	ConntrackFixed bool
	Hostname       string
	// Interfaces has the interface of each of the machine's lasting addresses.
	Interfaces map[netip.Addr]Interface
	// Outward are the addresses of the interfaces that have a default route.
	Outward []netip.Addr
	// Skew is how far the machine's clock is ahead of ours.
	Skew time.Duration
}

// Interface is a network interface.
type Interface struct {
	Name string
	MTU  int
	// Subnet is the one that the address is in.
	Subnet netip.Prefix
}

// SystemQuestions are those whose answers ParseSystem reads.
func SystemQuestions() Questions {
	return Questions{
		"os name":   `(. /etc/os-release; echo "$PRETTY_NAME")`,
		"os family": `(. /etc/os-release; echo "$ID ${ID_LIKE:-}")`,
		"machine":   `uname -m`,
		"cgroup v2": `test -e /sys/fs/cgroup/cgroup.controllers && echo yes`,
		"swap":      `tail -n +2 /proc/swaps`,
		"resolved":  `systemctl is-active systemd-resolved.service`,
		// The key exists only once its module is loaded, so a sibling stands in for it.
		"conntrack":      `test -w /proc/sys/net/netfilter/nf_conntrack_max || { test ! -e /proc/sys/net/netfilter/nf_conntrack_max && test -w /proc/sys/kernel/panic; } || echo fixed`,
		"addresses":      `ip -json address`,
		"default routes": `(ip -o -4 route show default; ip -o -6 route show default) | sed -n 's/.* dev \([^ ]*\).*/\1/p'`,
		"hostname":       `uname -n`,
		"time":           `date +%s`,
	}
}

// ParseSystem reads the answers to SystemQuestions, given at about the time now.
func ParseSystem(answers map[string]string, now time.Time) (System, error) {
	s := System{
		Name:           answers["os name"],
		Family:         familyOf(strings.Fields(answers["os family"])),
		Arch:           map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[answers["machine"]],
		CgroupV1:       answers["cgroup v2"] == "",
		Swap:           answers["swap"] != "",
		Resolved:       answers["resolved"] == "active",
		ConntrackFixed: answers["conntrack"] == "fixed",
		Interfaces:     map[netip.Addr]Interface{},
		Hostname:       answers["hostname"],
	}
	if s.Arch == "" {
		return s, fmt.Errorf("the processor is %s; only amd64 and arm64 are supported", answers["machine"])
	}
	seconds, err := strconv.ParseInt(answers["time"], 10, 64)
	if err != nil {
		return s, fmt.Errorf("reading the machine's clock: %w", err)
	}
	s.Skew = time.Unix(seconds, 0).Sub(now).Round(time.Second)

	var links []struct {
		Name      string `json:"ifname"`
		MTU       int    `json:"mtu"`
		Addresses []struct {
			Local     netip.Addr `json:"local"`
			Bits      int        `json:"prefixlen"`
			Temporary bool       `json:"temporary"`
		} `json:"addr_info"`
	}
	if err := json.Unmarshal([]byte(answers["addresses"]), &links); err != nil {
		return s, fmt.Errorf("reading the output of `ip -json address`: %w", err)
	}
	for _, link := range links {
		for _, a := range link.Addresses {
			if !a.Local.IsGlobalUnicast() || a.Temporary {
				continue
			}
			s.Interfaces[a.Local] = Interface{link.Name, link.MTU, netip.PrefixFrom(a.Local, a.Bits).Masked()}
			if slices.Contains(strings.Fields(answers["default routes"]), link.Name) {
				s.Outward = append(s.Outward, a.Local)
			}
		}
	}
	return s, nil
}

func familyOf(family []string) *Family {
	switch {
	case slices.Contains(family, "debian"):
		return &debian
	case slices.Contains(family, "rhel"):
		return &redHat
	}
	return nil
}
