package sandbox

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"kubestead/sandbox/hypervisor"
)

const hostBootTimeout = 3 * time.Minute

// describeHosts also names the hosts to commands. Root and the image's own user take the sandbox's key.
func (d *daemon) describeHosts() (hypervisor.Hosts, error) {
	key, err := os.ReadFile(d.dir.path(publicKeyFile))
	hosts := hypervisor.Hosts{
		Count: d.Hosts, Image: d.HostImage,
		UserData: fmt.Appendf(nil, "#cloud-config\ndisable_root: false\nssh_authorized_keys:\n  - %s", key),
	}
	if d.Hosts > 0 {
		d.env = append(d.env, "SANDBOX_HOSTS="+strings.Trim(fmt.Sprint(hosts.Addresses()), "[]"), "SANDBOX_VIP="+hypervisor.SpareVIP.String(),
			fmt.Sprintf("SANDBOX_POOL=%s-%s", hypervisor.SparePoolFirst, hypervisor.SparePoolLast))
	}
	return hosts, err
}

// awaitHosts returns when each one's sshd listens, which is after cloud-init has put the key in place.
func awaitHosts(ctx context.Context, hosts hypervisor.Hosts) error {
	ctx, cancel := context.WithTimeout(ctx, hostBootTimeout)
	defer cancel()
	for _, address := range hosts.Addresses() {
		for {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", netip.AddrPortFrom(address, 22).String())
			if err == nil {
				conn.Close()
				break
			}
			if ctx.Err() != nil {
				return fmt.Errorf("the host %s did not come up: %w", address, err)
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
	return nil
}
