package host

import (
	"context"
	"errors"
	"strings"
	"time"

	"kubestead/internal/engine"
	"kubestead/internal/facts"
)

const (
	hostKeyFile     = "/etc/ssh/ssh_host_ed25519_key"
	nextHostKeyFile = "/etc/ssh/kubestead_next_host_key"
	sshdReloadTime  = time.Minute
)

// ReplaceOneTimeKey swaps the host key that came in user data for one made on
// the machine, and returns a Host that accepts only the new one. At every moment
// the key in use is pinned, so the swap can be interrupted and run again.
func (h *Host) ReplaceOneTimeKey(ctx context.Context, oneTime string, pin func(context.Context, facts.HostKeys) error) (*Host, error) {
	var prepare Script
	prepare.Set("key", hostKeyFile)
	prepare.Set("next", nextHostKeyFile)
	prepare.Set("one_time", bareKey(oneTime))
	prepare.Shell(`current=$(ssh-keygen -y -f "$key" | cut -d' ' -f1,2)
if [ "$current" != "$one_time" ]; then echo "$current"; exit; fi
if ! ssh-keygen -y -f "$next" 2>/dev/null; then
	rm -f "$next" "$next.pub"
	ssh-keygen -q -t ed25519 -N '' -C '' -f "$next"
	sync "$next"
	cat "$next.pub"
fi`)
	printed, err := h.Run(ctx, &prepare)
	if err != nil {
		return nil, err
	}
	own := bareKey(printed)
	target := h.target
	if target.HostKeys, err = Pinned(own); err != nil {
		return nil, err
	}
	if err := pin(ctx, facts.HostKeys{OneTime: oneTime, Own: own}); err != nil {
		return nil, err
	}

	var swap Script
	swap.Set("key", hostKeyFile)
	swap.Set("next", nextHostKeyFile)
	swap.Write(File{Path: hostKeyFile + ".pub", Mode: 0o644, Content: own + "\n"})
	swap.Shell(`if [ -f "$next" ]; then mv "$next" "$key"; relabel "$key"; sync /etc/ssh; fi
rm -f "$next.pub"
if systemctl is-active -q ssh.service; then systemctl reload ssh.service; else systemctl try-reload-or-restart sshd.service; fi`)
	if _, err := h.Run(ctx, &swap); err != nil {
		return nil, err
	}

	trusted := New(target)
	err = engine.Await(ctx, sshdReloadTime, func(ctx context.Context) error {
		err := trusted.Connect(ctx)
		if errors.Is(err, ErrHostKey) {
			return engine.Passing(err) // sshd has yet to load it
		}
		return err
	})
	if err == nil {
		err = pin(ctx, facts.HostKeys{Own: own})
	}
	if err != nil {
		trusted.Close()
		return nil, err
	}
	return trusted, nil
}

// bareKey drops a public key's comment.
func bareKey(line string) string {
	fields := strings.Fields(line)
	return strings.Join(fields[:min(2, len(fields))], " ")
}
