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
	// Packages is nil on a system whose package manager is unknown.
	Packages *PackageManager
	// Arch is Go's name for the processor.
	Arch     string
	CgroupV1 bool
	Swap     bool
	// Resolved says that /etc/resolv.conf leads to systemd-resolved, which pods cannot reach.
	Resolved bool
	// ConntrackFixed says that the size of the connection table cannot be changed.
	ConntrackFixed bool
	// Interfaces names the interface that has each address.
	Interfaces map[netip.Addr]string
	// Skew is how far the machine's clock is ahead of ours.
	Skew time.Duration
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
		"conntrack": `test -w /proc/sys/net/netfilter/nf_conntrack_max || { test ! -e /proc/sys/net/netfilter/nf_conntrack_max && test -w /proc/sys/kernel/panic; } || echo fixed`,
		"addresses": `ip -json address`,
		"time":      `date +%s`,
	}
}

// ParseSystem reads the answers to SystemQuestions, given at about the time now.
func ParseSystem(answers map[string]string, now time.Time) (System, error) {
	s := System{
		Name:           answers["os name"],
		Packages:       packageManagerOf(strings.Fields(answers["os family"])),
		Arch:           map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[answers["machine"]],
		CgroupV1:       answers["cgroup v2"] == "",
		Swap:           answers["swap"] != "",
		Resolved:       answers["resolved"] == "active",
		ConntrackFixed: answers["conntrack"] == "fixed",
		Interfaces:     map[netip.Addr]string{},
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
		Addresses []struct {
			Local netip.Addr `json:"local"`
		} `json:"addr_info"`
	}
	if err := json.Unmarshal([]byte(answers["addresses"]), &links); err != nil {
		return s, fmt.Errorf("reading the output of `ip -json address`: %w", err)
	}
	for _, link := range links {
		for _, a := range link.Addresses {
			s.Interfaces[a.Local] = link.Name
		}
	}
	return s, nil
}

func packageManagerOf(family []string) *PackageManager {
	switch {
	case slices.Contains(family, "debian"):
		return &apt
	case slices.Contains(family, "rhel"):
		return &dnf
	}
	return nil
}
