package api

import "slices"

// IngressOnControlPlane reports whether no worker can stand behind the cluster's balancers, so that the
// control plane must. Hosts beside servers cannot: they are not on the cloud's network.
func (s *Spec) IngressOnControlPlane() bool {
	return !slices.ContainsFunc(s.Pools, func(p Pool) bool { return p.Count > 0 || s.OnHosts() && len(p.Hosts) > 0 })
}
