package facts

// CloudLogin is how a cluster's controllers log in to the cloud. It never holds a person's password.
type CloudLogin struct {
	AuthURL, Region string
	// Interface is public, internal or admin.
	Interface string
	// CredentialID and CredentialSecret are those of an application credential.
	CredentialID, CredentialSecret string
	// These are PEM, and nil where the login has none.
	CACert, ClientCert, ClientKey []byte
	Insecure                      bool
}

// CloudSettings is what a cluster's controllers must be told of the cloud.
type CloudSettings struct {
	// FloatingNetworkID is empty where Services get no floating IPs.
	FloatingNetworkID string
	// NetworkID and SubnetID are where Services' balancers get their addresses.
	NetworkID, SubnetID string
	// MemberSubnetID is the one through which they reach the nodes.
	MemberSubnetID string

	Octavia bool
	// Provider is Octavia's, and empty if the cloud offers none that is known to us.
	Provider string
	// ManageSecurityGroups says that the controller must open each Service's node ports itself,
	// because the provider keeps the clients' addresses.
	ManageSecurityGroups bool

	Cinder bool
	// ZonesAgree says that Cinder has each zone that a node can be in.
	ZonesAgree bool
}

// UniqueName is the only mark on what a cluster's controllers make. It is fixed for life, and has no underscore.
func (r Record) UniqueName(cluster string) string { return cluster + "-" + r.UID }
