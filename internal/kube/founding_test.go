package kube

import (
	"fmt"
	"testing"

	"kubestead/api"
	"kubestead/internal/engine"
	"kubestead/internal/facts"
)

func TestWhoGoesOnWithAnUnfinishedFounding(t *testing.T) {
	running := Membership{{Name: "a"}, {Name: "b", Healthy: true}, {Name: "c", Healthy: true}}
	for name, c := range map[string]struct {
		first   Node
		members Membership
		want    string
	}{
		"all are as they were":                     {Node{Serial: 1}, running, "a leads [a b c]"},
		"the first is a successor":                 {Node{Serial: 4, Blank: true}, running, "b leads [b c]"},
		"the first was installed anew":             {Node{Serial: 1, Blank: true}, running, "b leads [b c]"},
		"the first is blank, and etcd has not run": {Node{Serial: 1, Blank: true}, nil, "a leads [a b c]"},
	} {
		in := Inputs{Cluster: new(api.Cluster), Record: facts.Record{CA: "recorded", Founders: []int{1, 2, 3}}, Members: c.members}
		in.Nodes = []*Node{&c.first, {Serial: 2}, {Serial: 3}}
		for i, n := range in.Nodes {
			n.Name, n.Pool.Name = running[i].Name, api.ControlPlanePool
		}
		p := newPlanner(new(engine.Graph), in)
		var founders []string
		for _, n := range p.founders {
			founders = append(founders, n.Name)
		}
		if got := fmt.Sprint(p.leader.Name, " leads ", founders); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
