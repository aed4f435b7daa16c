package api

import "slices"

// FrontIsWorkers reports whether traffic from outside, for the ingress and for Services, arrives at
// workers. If not, it arrives at the control plane. Hosts beside servers never take any: they are
// not on the cloud's network.
func (s *Spec) FrontIsWorkers() bool {
	return slices.ContainsFunc(s.Pools, func(p Pool) bool { return p.Count > 0 || s.OnHosts() && len(p.Hosts) > 0 })
}
