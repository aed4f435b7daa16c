package login

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"kubestead/internal/suggest"
)

// Service is one of the cloud's APIs, by its official type.
type Service string

// The services.
const (
	Compute      Service = "compute"
	Network      Service = "network"
	Image        Service = "image"
	Volume       Service = "block-storage"
	LoadBalancer Service = "load-balancer"
	Identity     Service = "identity"
	Magnum       Service = "container-infra"
	// CCE and DedicatedHost are Open Telekom Cloud's.
	CCE           Service = "ccev2.0"
	DedicatedHost Service = "deh"
)

// ErrNoService is wrapped by the error for a service that the catalog lacks.
var ErrNoService = errors.New("the cloud has no such service")

// ErrNoRegion is wrapped by the error for a region that the catalog lacks.
var ErrNoRegion = errors.New("the cloud has no region")

// catalogTypes are the names that a service goes by, the best first.
func (s Service) catalogTypes() []string {
	switch s {
	case Volume:
		return []string{"volumev3", string(Volume), "block-store", "volume"}
	case Magnum:
		return []string{string(Magnum), "container-infrastructure-management", "container-infrastructure"}
	}
	return []string{string(s)}
}

// Client returns a new client, whose Microversion is the caller's to set. It makes no call.
// Its Endpoint ends in the API's version and a slash, or for Volume perhaps in the project after that.
func (s *Session) Client(service Service) (*gophercloud.ServiceClient, error) {
	address, err := s.address(service)
	if err != nil {
		return nil, err
	}
	version := map[Service]string{
		Compute: "v2.1", Network: "v2.0", Image: "v2", LoadBalancer: "v2.0", Identity: "v3", Volume: "v3/" + s.ProjectID,
		Magnum: "v1", CCE: "api/v3/projects/" + s.ProjectID, DedicatedHost: "v1.0/" + s.ProjectID,
	}[service]
	return &gophercloud.ServiceClient{ProviderClient: s.provider, Endpoint: withVersion(address, version), Type: string(service)}, nil
}

func (s *Session) address(service Service) (string, error) {
	config := s.config.services[service]
	switch {
	case config.override != "":
		return fillProject(config.override, s.ProjectID), nil
	case service == Identity:
		// This address has just worked, while catalogs often list an old version or a closed port.
		return s.config.AuthURL, nil
	}
	region := cmp.Or(config.region, s.Region)
	for _, kind := range service.catalogTypes() {
		for _, entry := range s.catalog {
			for _, e := range entry.Endpoints {
				at := cmp.Or(e.RegionID, e.Region)
				oldCinder := service == Volume && slices.Contains([]string{"v1", "v2"}, versionOf(e.URL))
				if entry.Type == kind && e.Interface == config.face && (at == region || at == "") && !oldCinder {
					return fillProject(e.URL, s.ProjectID), nil
				}
			}
		}
	}
	return "", fmt.Errorf("%w: its catalog lists no %s endpoint for %s in the region %q", ErrNoService, config.face, service, region)
}

// chooseRegion checks the login's region against the catalog. It never picks one of several, whose order can change.
func (s *Session) chooseRegion() (string, error) {
	var all, withServers []string
	for _, entry := range s.catalog {
		for _, e := range entry.Endpoints {
			if region := cmp.Or(e.RegionID, e.Region); region != "" {
				all = append(all, region)
				if entry.Type == string(Compute) {
					withServers = append(withServers, region)
				}
			}
		}
	}
	if s.config.Region == "" && len(withServers) > 0 {
		all = withServers
	}
	slices.Sort(all)
	all = slices.Compact(all)
	switch wanted := s.config.Region; {
	case len(all) == 0 || slices.Contains(all, wanted):
		return wanted, nil
	case wanted != "":
		return "", fmt.Errorf("%w %q, only %s%s", ErrNoRegion, wanted, strings.Join(all, ", "), suggest.Hint(wanted, all))
	case len(all) > 1:
		return "", fmt.Errorf("the cloud has the regions %s; choose one with region_name, OS_REGION_NAME or openstack.region", strings.Join(all, ", "))
	}
	return all[0], nil
}

func fillProject(address, project string) string {
	return strings.NewReplacer("%(project_id)s", project, "%(tenant_id)s", project, "$(tenant_id)s", project).Replace(address)
}

// versionOf returns the part of a URL's path that names a version, such as v2.1.
func versionOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	for part := range strings.SplitSeq(u.Path, "/") {
		if number, ok := strings.CutPrefix(part, "v"); ok && number != "" && strings.Trim(number, "0123456789.") == "" {
			return part
		}
	}
	return ""
}

// withVersion ends address in a slash, and adds version if it has none.
func withVersion(address, version string) string {
	address = strings.TrimRight(address, "/") + "/"
	if versionOf(address) == "" {
		return address + version + "/"
	}
	return address
}
