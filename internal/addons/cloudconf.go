package addons

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubestead/api"
)

// Where pods find the Secret's files.
const (
	cloudDir = "/etc/cloud/"
	caFile   = "ca.pem"
	certFile = "client.pem"
	keyFile  = "client-key.pem"
)

// cloudConf is a cloud.conf: section, key and values.
type cloudConf map[string]map[string][]string

// conf derives cloud.conf from the cloud, and lays the user's options over it.
func (c cloudClient) conf() cloudConf {
	conf := cloudConf{}
	put := func(section, key string, values ...string) {
		if conf[section] == nil {
			conf[section] = map[string][]string{}
		}
		conf[section][key] = values
	}
	set := func(section, key string, value any) {
		if text := fmt.Sprint(value); text != "" {
			put(section, key, text)
		}
	}

	login := c.Login
	set("Global", "auth-url", login.AuthURL)
	set("Global", "region", login.Region)
	set("Global", "os-endpoint-type", login.Interface)
	set("Global", "application-credential-id", login.CredentialID)
	set("Global", "application-credential-secret", login.CredentialSecret)
	if len(login.CACert) > 0 {
		set("Global", "ca-file", cloudDir+caFile)
	}
	if len(login.ClientCert) > 0 {
		set("Global", "cert-file", cloudDir+certFile)
		set("Global", "key-file", cloudDir+keyFile)
	}
	if login.Insecure {
		set("Global", "tls-insecure", true)
	}

	cloud := c.Cloud
	set("LoadBalancer", "enabled", c.Balancers)
	if c.Balancers {
		set("LoadBalancer", "floating-network-id", cloud.FloatingNetworkID)
		chosen := func(key string) bool { return len(c.Overrides["LoadBalancer"][key]) > 0 }
		set("LoadBalancer", "internal-lb", cloud.FloatingNetworkID == "" && !chosen("floating-network-id"))
		// These two must agree, so the user's choice of either replaces both.
		if !chosen("network-id") && !chosen("subnet-id") {
			set("LoadBalancer", "network-id", cloud.NetworkID)
			set("LoadBalancer", "subnet-id", cloud.SubnetID)
		}
		set("LoadBalancer", "member-subnet-id", cloud.MemberSubnetID)
		set("LoadBalancer", "lb-provider", cloud.Provider)
		// Without monitors, a balancer goes on sending to a dead node.
		set("LoadBalancer", "create-monitor", true)
		// OVN knows no other method.
		if cloud.Provider == "ovn" {
			set("LoadBalancer", "lb-method", "SOURCE_IP_PORT")
		}
		set("LoadBalancer", "manage-security-groups", cloud.ManageSecurityGroups)
	}
	if !c.OnHosts { // the user's own servers may have no config drive
		set("Metadata", "search-order", "configDrive")
	}
	set("BlockStorage", "ignore-volume-az", !cloud.ZonesAgree)

	for section, options := range c.Overrides {
		for key, values := range options {
			put(section, key, values...)
		}
	}
	return conf
}

// String quotes every value, or ; and # would start a comment.
func (conf cloudConf) String() string {
	quote := func(text string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
	}
	var text strings.Builder
	for _, section := range slices.Sorted(maps.Keys(conf)) {
		heading, class := api.SplitCloudSection(section)
		if class != "" {
			heading += " " + quote(class)
		}
		fmt.Fprintf(&text, "[%s]\n", heading)
		for _, key := range slices.Sorted(maps.Keys(conf[section])) {
			for _, value := range conf[section][key] {
				fmt.Fprintf(&text, "%s = %s\n", key, quote(value))
			}
		}
	}
	return text.String()
}
