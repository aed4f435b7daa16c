package ztp

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kubestead/internal/yamldoc"
)

const userManagedKey = "userManagedNetworking"

// install is the spec of an AgentClusterInstall, as the hub will read it.
type install struct {
	*job
	spec object
}

func (j *job) installSpec() install { return install{j, get[object](j.find(kindInstall), "spec")} }

func (i install) masters() int {
	return int(get[int64](i.spec, "provisionRequirements", "controlPlaneAgents"))
}

func (i install) platform() string { return get[string](i.spec, "platformType") }

// isUserManaged reports whether the user brings the balancer and DNS, by saying so or by default.
func (i install) isUserManaged() bool {
	if said, ok := get[any](i.spec, "networking", userManagedKey).(bool); ok {
		return said
	}
	return i.masters() == 1 || isOwnPlatform(i.platform())
}

// source is where a field of the spec came from: the template if it is spelled out there, else the cluster's key.
func (i install) source(clusterKey string, keys ...string) *place {
	if i.installTemplate != nil {
		if at := i.installTemplate.field("spec").field(keys...); at.isGiven() && !strings.HasPrefix(at.text(), "{{") {
			return at
		}
	}
	return i.cluster.place.field(clusterKey)
}

// checkInstall finds what the hub would refuse, or wait for without end.
func (j *job) checkInstall() {
	resource := j.find(kindInstall)
	if resource == nil || j.cluster.NumMasters == 0 {
		return
	}
	if annotation := get[string](resource, "metadata", "annotations", overridesKey); annotation == j.cluster.NetworkType {
		j.checkAnnotation(j.cluster.place.field("installConfigOverrides"), annotation)
	} else if annotation != "" && j.installTemplate != nil {
		j.checkAnnotation(j.installTemplate.field("metadata", "annotations", overridesKey), annotation)
	} else if j.cluster.InstallConfigOverrides != "" && j.installTemplate != nil {
		j.warn(j.installTemplate.field("metadata", "annotations"), `lacks %s: "{{ .Cluster.NetworkType }}", `+
			"so installConfigOverrides and cpuPartitioningMode have no effect", overridesKey)
	}
	i := j.installSpec()
	i.checkManifestsRef()
	i.checkControlPlane()
	i.checkPlatform()
	if i.isUserManaged() {
		i.checkNoVIPs()
	} else {
		i.checkVIPs()
	}
}

// checkManifestsRef notices a template that leaves the manifests' ConfigMap unused.
func (i install) checkManifestsRef() {
	refs := append(objectsAt(i.spec, "manifestsConfigMapRefs"), get[object](i.spec, "manifestsConfigMapRef"))
	used := slices.ContainsFunc(refs, func(ref object) bool { return ref["name"] == i.cluster.ClusterName })
	if used || len(i.manifests) == 0 || i.installTemplate == nil || slices.Contains(i.cluster.CrSuppression, kindConfigMap) {
		return
	}
	severity := Warning
	if i.cluster.DiskEncryption.isOn() {
		severity = i.unusable // The install would succeed, with open disks.
	}
	i.say(severity, i.installTemplate.field("spec"), `lacks manifestsConfigMapRef: {name: "{{ .Cluster.ClusterName }}"}, so no manifest is installed`)
}

var releasePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[^\d.])4\.(\d+)`) })

// isBefore reports whether the image set's name shows a release older than 4.minor.
func (i install) isBefore(minor int) bool {
	found := releasePattern().FindStringSubmatch(get[string](i.spec, "imageSetRef", "name"))
	if found == nil {
		return false
	}
	own, err := strconv.Atoi(found[1])
	return err == nil && own < minor
}

func (i install) checkControlPlane() {
	at := i.source("nodes", "provisionRequirements", "controlPlaneAgents")
	switch masters := i.masters(); {
	case masters == 2 && (i.isBefore(19) || get[int64](i.spec, "provisionRequirements", "arbiterAgents") == 0 && !i.hasFencing()):
		i.fail(at, "the hub refuses 2 masters, unless they have an arbiter or fencing, from 4.19; use 1 or 3")
	case masters > 5:
		i.fail(at, "the hub refuses %d masters; use 1 or 3, or up to 5 from 4.18", masters)
	case masters > 3 && i.isBefore(18):
		i.fail(at, "the hub refuses %d masters before 4.18; use 1 or 3", masters)
	}
}

func (i install) hasFencing() bool {
	return slices.ContainsFunc(i.resources, func(resource object) bool {
		return strings.Contains(toJSON(get[object](resource, "metadata", "annotations")), "fencing")
	})
}

func (i install) checkPlatform() {
	flag := i.source("installConfigOverrides", "networking", userManagedKey)
	value := get[any](i.spec, "networking", userManagedKey)
	if _, isBool := value.(bool); value != nil && !isBool {
		i.fail(flag, "must be true or false, without quotes")
		return
	}
	platform, single := i.platform(), i.masters() == 1
	platformAt := i.source("crTemplates", "platformType")
	isOwn := isOwnPlatform(platform)
	switch problem := oneOf("BareMetal", "None", "VSphere", "Nutanix", "External")(platform); {
	case platform != "" && problem != "":
		i.fail(platformAt, "%.80q %s", platform, problem)
	case single && platform != "" && !isOwn:
		i.fail(platformAt, "the hub refuses the platform %s for a single master; leave it out, or use None", platform)
	case single && value == false:
		i.fail(flag, "the hub refuses a single master without user-managed networking; leave the setting out")
	case isOwn && value == false:
		i.fail(flag, "the hub refuses the platform %s without user-managed networking; leave the setting out", platform)
	case (platform == "BareMetal" || platform == "Nutanix") && value == true:
		i.fail(flag, "the hub refuses user-managed networking on the platform %s; leave platformType out, or use None", platform)
	}
}

func (i install) checkNoVIPs() {
	severity, why := Error, "user-managed networking"
	if i.masters() == 1 {
		// Nothing here is in doubt, so a conversion just leaves them out.
		severity, why = i.unusable, why+", which a single master always has"
	}
	for _, key := range []string{"apiVIP", "apiVIPs", "ingressVIP", "ingressVIPs"} {
		own := i.cluster.place.field(key)
		if get[string](i.spec, key) != "" || len(get[[]any](i.spec, key)) > 0 {
			i.say(severity, i.source(key, key), "the hub refuses VIPs together with %s; remove this", why)
		} else if own.text() != "" || own.node.Is(yamldoc.List) && len(own.node.Items) > 0 {
			i.warn(own, "the template leaves this out, as it must: the hub refuses VIPs together with %s", why)
		}
	}
}

// vips returns the addresses under a key in either of its forms, and where they stand.
func (i install) vips(key string) ([]string, *place) {
	var list []string
	for _, item := range get[[]any](i.spec, key+"s") {
		list = append(list, textOf(item))
	}
	single := textOf(i.spec[key])
	switch {
	case len(list) == 0 && single != "":
		return []string{single}, i.source(key, key)
	case single != "" && !sameAddress(single, list[0]):
		i.fail(i.source(key, key), "must be the first of %ss, which is %.80q", key, list[0])
	}
	return list, i.source(key+"s", key+"s")
}

func sameAddress(a, b string) bool {
	first, err := netip.ParseAddr(a)
	second, _ := netip.ParseAddr(b)
	return a == b || err == nil && first == second
}

func (i install) checkVIPs() {
	apis, apiAt := i.vips("apiVIP")
	ingresses, ingressAt := i.vips("ingressVIP")
	// While the install is held, there is time to add them.
	waiting := errorIf(i.spec["holdInstallation"] != true)
	switch {
	case i.masters() == 1 || get[any](i.spec, "networking", userManagedKey) == "true":
		// The setting itself is at fault, which has been said.
	case len(apis) == 0 && len(ingresses) == 0:
		i.say(waiting, apiAt, "with several masters, the hub installs nothing without API and ingress VIPs, or else user-managed networking")
	case len(apis) == 0:
		i.say(waiting, apiAt, "is required, as there is an ingress VIP")
	case len(ingresses) == 0:
		i.say(waiting, ingressAt, "is required, as there is an API VIP")
	case len(apis) != len(ingresses):
		i.fail(ingressAt, "the hub needs as many ingress VIPs as API VIPs, and there are %d and %d", len(ingresses), len(apis))
	case sameAddress(apis[0], ingresses[0]) && get[string](i.spec, "loadBalancer", "type") != "UserManaged":
		i.fail(ingressAt, "is the API's VIP too; the hub needs two addresses")
	}
	i.checkVIPList(apis, apiAt)
	i.checkVIPList(ingresses, ingressAt)
}

func (i install) checkVIPList(vips []string, at *place) {
	if len(vips) > 2 {
		i.fail(at, "the hub takes at most two VIPs here, one of each family")
		return
	}
	var machines []netip.Prefix
	for _, network := range objectsAt(i.spec, "networking", "machineNetwork") {
		if prefix, err := netip.ParsePrefix(textOf(network["cidr"])); err == nil {
			machines = append(machines, prefix)
		}
	}
	var previous netip.Addr
	for n, vip := range vips {
		address, err := netip.ParseAddr(vip)
		switch {
		case err != nil && at.at.File != i.cluster.place.at.File:
			i.check(isAddress, at.item(n)) // The cluster's own have been checked.
		case err != nil:
		case previous.IsValid() && previous.Is4() == address.Is4():
			i.fail(at, "the hub takes two VIPs only if they are of different families")
		case len(machines) > 0 && !slices.ContainsFunc(machines, func(m netip.Prefix) bool { return m.Contains(address) }):
			i.warn(at, "%s is outside machineNetwork, where the hub expects it", vip)
		}
		previous = address
	}
}

// wantsOwnBalancer is isUserManaged, but that a single master needs no balancer unless it asks for one.
func (i install) wantsOwnBalancer() bool {
	return i.isUserManaged() && (i.masters() > 1 || get[bool](i.spec, "networking", userManagedKey) || isOwnPlatform(i.platform()))
}

// isOwnPlatform reports whether a platform leaves the balancer to the user.
func isOwnPlatform(platform string) bool { return platform == "None" || platform == "External" }
