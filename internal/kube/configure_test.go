package kube

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"kubestead/internal/engine"
	"kubestead/internal/testkit/sshtest"
)

func TestATryThatHangsDoesNotHoldUpTheNext(t *testing.T) {
	for hanging, failure := range map[int32]string{0: "", 3: "", 1 << 30: "cp-1 does not reach the API's Service"} {
		synctest.Test(t, func(t *testing.T) {
			var tries atomic.Int32
			err := awaitReach(t.Context(), "cp-1", func(ctx context.Context) error {
				if tries.Add(1) <= hanging {
					<-ctx.Done()
				}
				return ctx.Err()
			})
			if (err == nil) != (failure == "") || err != nil && !strings.Contains(err.Error(), failure) {
				t.Errorf("after %d tries that hang: %v", hanging, err)
			}
		})
	}
}

func TestKubeadmIsRunAgainWhenTheAPIWasSlow(t *testing.T) {
	m := sshtest.NewMachine(t, "sync")
	p, l := samplePlanner(t, NodeState{})
	l.Host, p.leader.Link = logInTo(t, m), engine.Known(l)
	const failsOnce = "#!/bin/sh\ncd %q\n[ -e tried ] || { : >tried; echo context deadline exceeded >&2; exit 1; }\n"
	must(t, os.MkdirAll(m.Root+"/usr/local/bin", 0o700))
	must(t, os.WriteFile(m.Root+"/usr/local/bin/kubeadm", fmt.Appendf(nil, failsOnce, m.Root), 0o700))

	p.g.Do(engine.Step{Name: "coredns"}, func(ctx context.Context) error { return (&Planned{planner: p}).runKubeadm(ctx, "addon coredns") })
	must(t, p.g.Run(t.Context(), 1))
}
