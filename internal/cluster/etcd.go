package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"

	"kubestead/internal/kube"
)

func (s *survey) observeEtcd(ctx context.Context) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	for _, link := range s.controlPlane() {
		wg.Go(func() {
			member, err := link.Etcd(ctx, s.authority)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				s.etcdFailures[link.Machine.Name] = err
			} else {
				s.etcd[link.Machine.Name] = member
			}
		})
	}
	wg.Wait()
}

// sound reports whether a node's member is a voter that has a leader.
func (s *survey) sound(node string) bool { return s.etcd[node].Quorate && !s.etcd[node].Learner }

func (s *survey) quorate() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.etcd)), s.sound)
}

// membership is as the most advanced voter knows it, or nil if none answered.
func (s *survey) membership() kube.Membership {
	var best kube.EtcdMember
	for _, name := range slices.Sorted(maps.Keys(s.etcd)) {
		if member := s.etcd[name]; member.Members != nil && member.Revision >= best.Revision {
			best = member
		}
	}
	members := slices.Clone(best.Members)
	for i, m := range members {
		members[i].Healthy = s.etcd[m.Name].Quorate
	}
	return members
}
