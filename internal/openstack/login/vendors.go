package login

import "kubestead/internal/yamldoc"

// vendorProfile returns the address and default region of a public cloud that the openstack command knows by name.
// Their other regions come and go, so those are checked against the catalog instead.
func vendorProfile(name string) *yamldoc.Node {
	vendor, known := map[string]struct{ url, region string }{
		"auro":              {"https://api.van2.auro.io:5000/v3", "RegionOne"},
		"binero":            {"https://auth.binero.cloud:5000/v3", "europe-se-1"},
		"catalyst":          {"https://api.cloud.catalyst.net.nz:5000/v2.0", "nz-por-1"},
		"citycloud":         {"https://{region_name}.citycloud.com:5000/v3", "Buf1"},
		"conoha":            {"https://identity.{region_name}.conoha.io", "sin1"},
		"dreamcompute":      {"https://iad2.dream.io:5000", "RegionOne"},
		"elastx":            {"https://ops.elastx.cloud:5000/v3", "se-sto"},
		"entercloudsuite":   {"https://api.entercloudsuite.com", "it-mil1"},
		"limestonenetworks": {"https://auth.cloud.lstn.net:5000/v3", "us-dfw-1"},
		"otc":               {"https://iam.{region_name}.otc.t-systems.com/v3", "eu-de"},
		"otc-swiss":         {"https://iam-pub.eu-ch2.sc.otc.t-systems.com/v3", "eu-ch2"},
		"ovh-us":            {"https://auth.cloud.ovh.us", "US-EAST-VA-1"},
		"rackspace":         {"https://identity.api.rackspacecloud.com/v2.0", "DFW"},
		"switchcloud":       {"https://identity.compute.cloud.switch.ch/v3", "zhw"},
		"switchengines":     {"https://keystone.cloud.switch.ch:5000/v3", "LS"},
		"zetta":             {"https://identity.api.zetta.io/v3", "no-osl1"},
	}[name]
	if !known {
		return nil
	}
	return &yamldoc.Node{Kind: yamldoc.Map, Fields: []yamldoc.Field{
		{Key: "auth_url", Value: &yamldoc.Node{Kind: yamldoc.Scalar, Text: vendor.url}},
		{Key: "region_name", Value: &yamldoc.Node{Kind: yamldoc.Scalar, Text: vendor.region}},
	}}
}
