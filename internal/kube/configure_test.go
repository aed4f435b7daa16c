package kube

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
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
