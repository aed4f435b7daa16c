package kube

import (
	"fmt"
	"strings"
	"testing"
)

// membership reads a letter for each: H is healthy, S is sick and L is a learner. They are named 1, 2 and so on.
func membership(letters string) (m Membership) {
	for i, letter := range letters {
		m = append(m, Member{Name: fmt.Sprint(i + 1), Healthy: letter != 'S', Learner: letter == 'L'})
	}
	return m
}

func TestQuorumGates(t *testing.T) {
	// Each gate is asked about member 1. An empty reason is a yes.
	for _, c := range []struct{ members, remove, stop, add string }{
		{"H", "only member", "", ""},
		{"HL", "only member", "", ""},
		{"HH", "", "", ""},
		{"HHH", "", "", ""},
		{"SHH", "", "", "1 is not healthy"},
		{"HSH", "need 2 of 2 members, and 2 is", "needs 2 of its 3", "2 is not"},
		{"HSHL", "need 2 of 2", "needs 2 of its 3", "2 is not"},
		{"HHHS", "", "needs 3 of its 4", "4 is not"},
		{"HHHHS", "", "", "5 is not"},
		{"HHHSS", "need 3 of 4 members, and 4 and 5 are", "needs 3 of its 5", "4 and 5 are"},
		{"SHHHS", "", "", "1 and 5 are"},
	} {
		m := membership(c.members)
		for gate, verdict := range map[string]struct {
			got  error
			want string
		}{"remove": {m.mayRemove("1"), c.remove}, "stop": {m.MayStop("1"), c.stop}, "add": {m.mayAdd(), c.add}} {
			if (verdict.got == nil) != (verdict.want == "") || !strings.Contains(fmt.Sprint(verdict.got), verdict.want) {
				t.Errorf("%s, %s: got %v, want %q", c.members, gate, verdict.got, verdict.want)
			}
		}
	}
}
