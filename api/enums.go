package api

// enum is a string type with a fixed set of values. Validation and the schema both ask it for them.
type enum interface {
	~string
	Values() []string
}

func names[T ~string](values ...T) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = string(v)
	}
	return texts
}

// Values lists the pod networks.
func (Plugin) Values() []string { return names(PluginFlannel, PluginNone) }

// Values lists the kinds of balancer.
func (LoadBalancer) Values() []string { return names(BalancerOctavia, BalancerVIP, BalancerExternal) }

// Values lists the ingress controllers.
func (IngressController) Values() []string { return names(IngressTraefik, IngressNone) }

// Values lists the cloud providers.
func (CloudProvider) Values() []string {
	return names(ProviderOpenStack, ProviderExternal, ProviderNone)
}

// Values lists the kinds of balancer for Services.
func (ServiceBalancer) Values() []string {
	return names(ServicesOctavia, ServicesMetalLB, ServicesNone)
}

// Values lists the ways to reach the nodes.
func (Access) Values() []string { return names(AccessFloatingIP, AccessDirect, AccessJumpHost) }

// Values lists Nova's policies.
func (ServerGroupPolicy) Values() []string {
	return names(SoftAntiAffinity, AntiAffinity, SoftAffinity, Affinity)
}

// Values lists Kubernetes' effects.
func (TaintEffect) Values() []string { return names(NoSchedule, PreferNoSchedule, NoExecute) }
