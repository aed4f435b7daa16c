package rest

import (
	"cmp"
	"context"
	"net/http"
)

// MarkKey is the item of a server's metadata that stands in for a description.
const MarkKey = "kubestead"

// Server is a machine.
type Server struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	ProjectID string `json:"tenant_id"`
	Created   Time   `json:"created"`
	Status    string `json:"status"`
	// Task is what Nova is doing to the server, if anything.
	Task string `json:"OS-EXT-STS:task_state"`
	// HostID is empty until the server is placed.
	HostID   string            `json:"hostId"`
	Zone     string            `json:"OS-EXT-AZ:availability_zone"`
	Metadata map[string]string `json:"metadata"`
	Flavor   struct {
		Name  string `json:"original_name"`
		VCPUs int    `json:"vcpus"`
		RAM   int    `json:"ram"`
	} `json:"flavor"`
	Fault struct {
		Message string `json:"message"`
	} `json:"fault"`
}

// Head describes the server.
func (s Server) Head() Header {
	return Header{ID: s.ID, Name: s.Name, ProjectID: s.ProjectID, Description: s.Metadata[MarkKey], Created: s.Created}
}

// NewServer is what makes a server, from ImageID or else from VolumeID.
type NewServer struct {
	Name, FlavorID, ImageID, VolumeID, Zone, GroupID string
	PortIDs, Tags                                    []string
	Metadata                                         map[string]string
	UserData                                         []byte
}

// CreateServer asks for a server with a config drive. Only the result's ID is set.
func (c *Client) CreateServer(ctx context.Context, s NewServer) (Server, error) {
	var ports []Fields
	for _, id := range s.PortIDs {
		ports = append(ports, Fields{"port": id})
	}
	server := Fields{
		"name": s.Name, "flavorRef": s.FlavorID, "networks": ports, "tags": s.Tags,
		"metadata": s.Metadata, "user_data": s.UserData, "config_drive": true,
	}
	if s.Zone != "" {
		server["availability_zone"] = s.Zone
	}
	if s.VolumeID == "" {
		server["imageRef"] = s.ImageID
	} else {
		server["block_device_mapping_v2"] = []Fields{{
			"uuid": s.VolumeID, "source_type": "volume", "destination_type": "volume", "boot_index": 0, "delete_on_termination": true,
		}}
	}
	return c.Servers.exchange(ctx, request{
		method: http.MethodPost, path: c.Servers.path,
		body: Fields{"server": server, "os:scheduler_hints": Fields{"group": s.GroupID}},
	})
}

// StartServer powers a stopped server on.
func (c *Client) StartServer(ctx context.Context, id string) error {
	return c.ServerAction(ctx, id, "os-start")
}

// DeleteServer deletes a server at once, even on a cloud that would keep it for
// a while with its ports and quota. Where policy forbids that, it deletes plainly.
func (c *Client) DeleteServer(ctx context.Context, id string) error {
	err := c.ServerAction(ctx, id, "forceDelete")
	if Is(err, http.StatusForbidden) {
		return c.Servers.Delete(ctx, id)
	}
	return err
}

// ServerAction starts one of the actions that take no argument.
func (c *Client) ServerAction(ctx context.Context, id, action string) error {
	return c.act(ctx, id, action, nil, nil)
}

// act posts an action to a server. Either of arguments and result may be nil.
func (c *Client) act(ctx context.Context, id, action string, arguments Fields, result any) error {
	_, err := c.nova.do(ctx, request{method: http.MethodPost, path: c.Servers.pathOf(id) + "/action", body: Fields{action: arguments}, result: result})
	return err
}

// Console reads the last lines that a server has written to its console.
func (c *Client) Console(ctx context.Context, id string, lines int) (string, error) {
	var answer struct {
		Output string `json:"output"`
	}
	err := c.act(ctx, id, "os-getConsoleOutput", Fields{"length": lines}, &answer)
	return answer.Output, err
}

// ActionMigrate is a cold migration, both as a call and in a server's history.
const ActionMigrate = "migrate"

// MigrateLive asks for a running server to be moved to any other host.
func (c *Client) MigrateLive(ctx context.Context, id string) error {
	return c.act(ctx, id, "os-migrateLive", Fields{"host": nil, "block_migration": "auto"}, nil)
}

// Action is an entry of a server's history.
type Action struct {
	Name      string `json:"action"`
	RequestID string `json:"request_id"`
	Events    []struct {
		Details string `json:"details"`
	} `json:"events"`
	// Reason is why it failed, where Nova tells.
	Reason string `json:"-"`
}

// LastAction reads the newest entry of a server's history.
func (c *Client) LastAction(ctx context.Context, id string) (Action, error) {
	history := Collection[Action]{service: c.novaWithReasons, path: c.Servers.pathOf(id) + "/os-instance-actions", one: "instanceAction", many: "instanceActions"}
	all, err := history.List(ctx)
	if err != nil || len(all) == 0 {
		return Action{}, err
	}
	last, err := history.Get(ctx, all[0].RequestID)
	for _, event := range last.Events {
		last.Reason = cmp.Or(last.Reason, event.Details)
	}
	return last, err
}

// DetachVolume asks for a volume to be taken off a server.
func (c *Client) DetachVolume(ctx context.Context, serverID, volumeID string) error {
	return Collection[Attachment]{service: c.nova, path: c.Servers.pathOf(serverID) + "/os-volume_attachments"}.Delete(ctx, volumeID)
}

// SetMetadata sets these items of a server's metadata together, and leaves the others.
func (c *Client) SetMetadata(ctx context.Context, id string, items map[string]string) error {
	_, err := c.nova.do(ctx, request{method: http.MethodPost, path: c.Servers.pathOf(id) + "/metadata", body: Fields{"metadata": items}})
	return err
}

// ServerGroup tells the scheduler how to place its members.
type ServerGroup struct {
	Header
	Policies []string `json:"policies"`
	Members  []string `json:"members,omitempty"`
}

// Head describes the group, whose name is its only free text.
func (g ServerGroup) Head() Header {
	g.Description = g.Name
	return g.Header
}

// Flavor is a size of server. RAM is in MiB and Disk in GiB.
type Flavor struct {
	Header
	VCPUs      int               `json:"vcpus"`
	RAM        int               `json:"ram"`
	Disk       int               `json:"disk"`
	ExtraSpecs map[string]string `json:"extra_specs"`
}

// Zone is an availability zone of Nova or Cinder.
type Zone struct {
	Name  string `json:"zoneName"`
	State struct {
		Available bool `json:"available"`
	} `json:"zoneState"`
}

// Image is one of Glance's. MinDisk is in GiB and MinRAM in MiB.
type Image struct {
	Header
	Status  string `json:"status"`
	MinDisk int    `json:"min_disk"`
	MinRAM  int    `json:"min_ram"`
	Distro  string `json:"os_distro"`
}
