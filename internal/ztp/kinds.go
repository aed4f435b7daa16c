package ztp

import (
	"cmp"
	"slices"
)

// The kinds that get more than their built-in form or a template.
const (
	kindNamespace = "Namespace"
	kindInstall   = "AgentClusterInstall"
	kindNMState   = "NMStateConfig"
	kindHost      = "BareMetalHost"
	kindFirmware  = "HostFirmwareSettings"
	kindConfigMap = "ConfigMap"
	kindManaged   = "ManagedCluster"
)

// The annotations.
const (
	waveKey       = "argocd.argoproj.io/sync-wave"
	generatedKey  = Group + "/ztp-gitops-generated"
	deprecatedKey = Group + "/ztp-warning-field-deprecation-"
	overridesKey  = "agent-install.openshift.io/install-config-overrides"
	inspectKey    = "inspect.metal3.io"
	agentPrefix   = "bmac.agent-install.openshift.io"
	nodeLabelKey  = agentPrefix + ".node-label"
)

// manifestsWave tells the ConfigMap of the manifests from that of siteConfigMap.
const manifestsWave = "1"

// The API groups, the last two with their versions.
const (
	hiveExtensions = "extensions.hive.openshift.io"
	agentInstall   = "agent-install.openshift.io/v1beta1"
	metal3         = "metal3.io/v1alpha1"
)

// kind is one of the resources of a cluster or a node.
type kind struct {
	name, apiVersion, wave string
	perNode, global        bool
	// build returns what is particular to the built-in resource, or nil if there is no place for one.
	build func(scope) object
	// finish does what is done to a template's result too, and reports whether to keep it.
	finish func(scope, object) bool
	// needs are the fields without which nothing installs.
	needs []string
}

// kinds are in the order of the output.
func kinds() []kind {
	return []kind{
		{name: kindNamespace, apiVersion: "v1", wave: "0", global: true, build: scope.namespace},
		{
			name: kindInstall, apiVersion: hiveExtensions + "/v1beta1", wave: "1", build: scope.install, finish: scope.finishInstall,
			needs: []string{"spec.clusterDeploymentRef.name", "spec.imageSetRef.name", "spec.provisionRequirements.controlPlaneAgents"},
		},
		{
			name: "ClusterDeployment", apiVersion: "hive.openshift.io/v1", wave: "1", build: scope.deployment,
			needs: []string{
				"spec.baseDomain", "spec.clusterName", "spec.clusterInstallRef.name", "spec.pullSecretRef.name",
				"spec.platform.agentBareMetal.agentSelector",
			},
		},
		{
			name: kindNMState, apiVersion: agentInstall, wave: "1", perNode: true, build: scope.nmState, finish: scope.finishNMState,
			needs: []string{"metadata.labels.nmstate-label", "spec.config", "spec.interfaces"},
		},
		{
			name: "InfraEnv", apiVersion: agentInstall, wave: "1", build: scope.infraEnv,
			needs: []string{"spec.pullSecretRef.name", "spec.clusterRef.name", "spec.clusterRef.namespace"},
		},
		{
			name: kindHost, apiVersion: metal3, wave: "3", perNode: true, build: scope.host, finish: scope.finishHost,
			needs: []string{
				`metadata.labels["infraenvs.agent-install.openshift.io"]`, "spec.bmc.address", "spec.bmc.credentialsName",
				"spec.bootMACAddress", "spec.online",
			},
		},
		{name: kindFirmware, apiVersion: metal3, wave: "1", perNode: true, build: scope.nothingMore, finish: scope.finishFirmware},
		{name: kindConfigMap, apiVersion: "v1", wave: manifestsWave, build: scope.nothingMore, finish: scope.finishManifests},
		{name: kindConfigMap, apiVersion: "v1", wave: "2", build: scope.siteConfigMap, finish: scope.finishConfigMap},
		{
			name: kindManaged, apiVersion: "cluster.open-cluster-management.io/v1", wave: "2", global: true,
			build: scope.managedCluster, finish: scope.finishManagedCluster,
		},
		{name: "KlusterletAddonConfig", apiVersion: "agent.open-cluster-management.io/v1", wave: "2", build: scope.addonConfig},
	}
}

func kindNames(perNode bool) []string {
	var names []string
	for _, k := range kinds() {
		if k.perNode == perNode && !slices.Contains(names, k.name) {
			names = append(names, k.name)
		}
	}
	return names
}

func named(name string) object { return given(object{"name": name}) }

func (s scope) nothingMore() object { return object{} }

func (s scope) namespace() object {
	return object{"metadata": object{"labels": named(s.cluster.ClusterName)}}
}

func (s scope) install() object {
	c := s.cluster
	spec := object{
		"clusterDeploymentRef":  named(c.ClusterName),
		"imageSetRef":           named(c.ClusterImageSetNameRef),
		"holdInstallation":      c.HoldInstallation,
		"apiVIP":                c.ApiVIP,
		"apiVIPs":               c.ApiVIPs,
		"ingressVIP":            c.IngressVIP,
		"ingressVIPs":           c.IngressVIPs,
		"networking":            given(object{"clusterNetwork": c.ClusterNetwork, "machineNetwork": c.MachineNetwork, "serviceNetwork": c.ServiceNetwork}),
		"provisionRequirements": given(object{"controlPlaneAgents": c.NumMasters, "workerAgents": c.NumWorkers}),
		"proxy":                 c.Proxy,
		"sshPublicKey":          s.site.Spec.SshPublicKey,
	}
	if s.site.APIVersion == v1 {
		spec["manifestsConfigMapRef"] = named(c.ClusterName)
	} else {
		spec["manifestsConfigMapRefs"] = c.ManifestsConfigMapRefs
	}
	return object{"metadata": object{"annotations": object{overridesKey: c.NetworkType}}, "spec": given(spec)}
}

func (s scope) deployment() object {
	name := s.cluster.ClusterName
	return object{"spec": given(object{
		"baseDomain":        s.site.Spec.BaseDomain,
		"clusterName":       name,
		"clusterInstallRef": object{"group": hiveExtensions, "version": "v1beta1", "kind": kindInstall, "name": name},
		"platform":          object{"agentBareMetal": object{"agentSelector": object{"matchLabels": object{"cluster-name": name}}}},
		"pullSecretRef":     named(s.site.Spec.PullSecretRef.Name),
	})}
}

func (s scope) nmStateLabel() object { return object{"nmstate-label": s.cluster.ClusterName} }

func (s scope) nmState() object {
	network := s.node.NodeNetwork
	return object{
		"metadata": object{"labels": s.nmStateLabel()},
		"spec":     given(object{"config": network.Config, "interfaces": network.Interfaces}),
	}
}

func (s scope) infraEnv() object {
	c := s.cluster
	return object{"spec": given(object{
		"clusterRef":                 object{"name": c.ClusterName, "namespace": c.ClusterName},
		"sshAuthorizedKey":           s.site.Spec.SshPublicKey,
		"proxy":                      c.Proxy,
		"pullSecretRef":              named(s.site.Spec.PullSecretRef.Name),
		"ignitionConfigOverride":     c.IgnitionConfigOverride,
		"nmStateConfigLabelSelector": object{"matchLabels": s.nmStateLabel()},
		"additionalNTPSources":       c.AdditionalNTPSources,
	})}
}

func (s scope) host() object {
	n := s.node
	return object{
		"metadata": object{
			"labels": object{"infraenvs.agent-install.openshift.io": s.cluster.ClusterName},
			"annotations": given(object{
				agentPrefix + "/hostname":                  n.HostName,
				agentPrefix + "/role":                      n.Role,
				agentPrefix + "/installer-args":            n.InstallerArgs,
				agentPrefix + "/ignition-config-overrides": n.IgnitionConfigOverride,
				nodeLabelKey:                               n.NodeLabels,
				inspectKey:                                 n.IronicInspect,
			}),
		},
		"spec": given(object{
			"online":                true,
			"bmc":                   given(object{"address": n.BmcAddress, "credentialsName": n.BmcCredentialsName.Name, "disableCertificateVerification": true}),
			"bootMode":              n.BootMode,
			"bootMACAddress":        n.BootMACAddress,
			"automatedCleaningMode": n.AutomatedCleaningMode,
			"rootDeviceHints":       n.RootDeviceHints,
			"userData":              n.UserData,
		}),
	}
}

func (s scope) siteConfigMap() object {
	m := s.cluster.SiteConfigMap
	if s.site.APIVersion != v2 || m.Name == "" && len(m.Data) == 0 {
		return nil
	}
	return given(object{
		"metadata": object{"name": cmp.Or(m.Name, "ztp-site-"+s.cluster.ClusterName), "namespace": m.Namespace},
		"data":     m.Data,
	})
}

func (s scope) managedCluster() object {
	return object{"metadata": given(object{"labels": s.cluster.ClusterLabels}), "spec": object{"hubAcceptsClient": true}}
}

func (s scope) addonConfig() object {
	spec := object{"clusterName": s.cluster.ClusterName, "clusterNamespace": s.cluster.ClusterName}
	for _, addon := range []string{"policyController", "applicationManager", "certPolicyController", "iamPolicyController", "searchCollector"} {
		spec[addon] = object{"enabled": addon == "policyController"}
	}
	return object{"spec": spec}
}
