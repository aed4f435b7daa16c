package host

import (
	"context"
	"errors"
	"net"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"kubestead/internal/engine"
	"kubestead/internal/testkit/sshtest"
)

var errDiskFull = errors.New("no space left on device")

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errDiskFull }

func TestStreamEndsWithItsWritersError(t *testing.T) {
	m := sshtest.NewMachine(t, "head")
	keys, err := Pinned(m.HostKey)
	must(t, err)
	h := New(Target{Address: m.Address, User: "root", Signers: []ssh.Signer{m.Key}, HostKeys: keys, Dial: new(net.Dialer).DialContext})
	defer h.Close()
	// The second is more than SSH's window, so the script cannot end unless its output is read.
	for _, size := range []string{"10", "8000000"} {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		err := h.Stream(ctx, Command("head", "-c", size, "/dev/zero"), fullDisk{})
		if !errors.Is(err, errDiskFull) || engine.IsPassing(err) || ctx.Err() != nil {
			t.Errorf("%s bytes: got %v; passing: %v; out of time: %v", size, err, engine.IsPassing(err), ctx.Err() != nil)
		}
		cancel()
	}
	if said, err := h.Run(t.Context(), Command("echo", "next")); said != "next\n" || err != nil {
		t.Errorf("the next script gave %q, %v", said, err)
	}
}
