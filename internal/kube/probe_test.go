package kube

import (
	"strings"
	"testing"
)

// Where a pod's log cannot be read, only its end tells of the success.
func TestTheProbeEndsOnceTheServiceAnswers(t *testing.T) {
	const answering = `exec 2>&1; timeout() { :; }; sleep() { wait; exit 1; }` + "\n"
	if said := shell(t, answering+expanded(probeCommand[2])); strings.TrimSpace(said) != probeSuccess {
		t.Errorf("it said %q", said)
	}
}
