package kube

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestADrainWaitsUntilTheKubeletHasLetAPodGo(t *testing.T) {
	for name, c := range map[string]struct {
		phase corev1.PodPhase
		grace *int64
		ended bool
	}{
		"running":                              {corev1.PodRunning, nil, false},
		"evicted, and still running":           {corev1.PodRunning, new(int64(30)), false},
		"evicted, with its containers stopped": {corev1.PodFailed, new(int64(30)), false},
		"let go, and kept by a finalizer":      {corev1.PodFailed, new(int64(0)), true},
		"a finished job's":                     {corev1.PodSucceeded, nil, true},
	} {
		var pod corev1.Pod
		pod.Status.Phase, pod.DeletionGracePeriodSeconds = c.phase, c.grace
		if got := hasEnded(pod); got != c.ended {
			t.Errorf("%s: ended is %t", name, got)
		}
	}
}
