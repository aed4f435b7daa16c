package cloudsim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

type server struct {
	id, name, project, user string
	// serial orders servers by creation.
	serial            int
	hostname, zone    string
	description       *string
	flavor            *flavor
	imageID, userData string
	configDrive       bool
	metadata          map[string]string
	tags              []string
	group             *serverGroup

	// What was asked for, and is made once there is a host.
	nics           []nicRequest
	securityGroups []string
	devices        []blockDevice

	host    *host
	ports   []*port
	volumes []attachedVolume
	// ownPorts are those that Nova made, and so deletes.
	ownPorts []*port

	// state and task are Nova's vm_state and task_state.
	state, task string
	// stateBeforeMove returns when a cold migration is confirmed.
	stateBeforeMove string
	// transitions counts those begun, so that a later one cancels the rest of an earlier one.
	transitions                int
	fault                      *serverFault
	actions                    []instanceAction
	created, updated, launched string
}

func (s *server) identity() (id, project string) { return s.id, s.project }

type serverFault struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Created string `json:"created"`
}

type instanceAction struct {
	Action    string   `json:"action"`
	ServerID  string   `json:"instance_uuid"`
	RequestID string   `json:"request_id"`
	Started   string   `json:"start_time"`
	Message   nullable `json:"message"`

	// failure is its reason, if it failed.
	failure string
}

// FailNextServer makes the next server of this name end in ERROR, with the message as its fault, instead of being placed.
func (c *Cloud) FailNextServer(name, message string) {
	c.locked(func() { c.nova.buildFaults[name] = message })
}

// BreakServer puts the servers of this name or ID in ERROR now, as a failed host would. It reports whether there were any.
func (c *Cloud) BreakServer(nameOrID, message string) (found bool) {
	c.locked(func() {
		for _, s := range c.nova.servers.where(func(s *server) bool { return s.id == nameOrID || s.name == nameOrID }) {
			c.nova.failServer(s, message)
			found = true
		}
	})
	return found
}

func (n *nova) setState(s *server, state, task string) {
	s.state, s.task, s.updated = state, task, n.cloud.clock.stamp(zuluSeconds)
	s.transitions++
	for _, p := range s.ports {
		if p.Status = "DOWN"; state == "active" {
			p.Status = "ACTIVE"
		}
	}
}

// begin shows a task, and finishes it later unless something else has happened to the server by then.
func (n *nova) begin(s *server, task string, takes time.Duration, finish func()) {
	n.setState(s, s.state, task)
	mine := s.transitions
	n.cloud.clock.after(takes, func() {
		if s.transitions == mine {
			finish()
		}
	})
}

func (n *nova) record(s *server, action string) {
	s.actions = slices.Insert(s.actions, 0, instanceAction{Action: action, ServerID: s.id, RequestID: "req-" + newID(), Started: n.cloud.clock.stamp(bareMicros)})
}

func (n *nova) failServer(s *server, message string) {
	n.setState(s, "error", "")
	s.fault = &serverFault{http.StatusInternalServerError, message, s.updated}
}

func (n *nova) addServer(s *server) {
	n.serial++
	s.serial = n.serial
	n.servers.add(s)
	n.cores[s.project] += s.flavor.vcpus
	n.ram[s.project] += s.flavor.ram
	if s.group != nil {
		s.group.members = append(s.group.members, s.id)
	}
	n.reserveDisks(s)
	n.record(s, "create")
	n.begin(s, "scheduling", n.cloud.opts.Latency.ServerPlace, func() { n.place(s) })
}

func (n *nova) place(s *server) {
	h := n.pickHost(s.zone, s.group, nil)
	if message, doomed := n.buildFaults[s.name]; doomed || h == nil {
		delete(n.buildFaults, s.name)
		n.failServer(s, cmp.Or(message, noValidHost))
		return
	}
	if err := cmp.Or(n.plugPorts(s, h), n.attachDisks(s)); err != nil {
		n.unplugPorts(s)
		n.failServer(s, fmt.Sprintf("Build of instance %s aborted: %v", s.id, err))
		return
	}
	s.host, s.zone = h, h.zone
	s.occupy()
	n.begin(s, "spawning", n.cloud.opts.Latency.ServerBoot, func() {
		s.launched = n.cloud.clock.stamp(bareMicros)
		n.setState(s, "active", "")
	})
}

func (n *nova) plugPorts(s *server, h *host) error {
	for _, nic := range s.nics {
		p, err := n.portFor(s, nic)
		if err != nil {
			return err
		}
		p.DeviceID, p.DeviceOwner, p.server = s.id, "compute:"+h.zone, s
		n.cloud.neutron.touch(p)
		s.ports = append(s.ports, p)
	}
	return nil
}

func (n *nova) portFor(s *server, nic nicRequest) (*port, error) {
	neutron := n.cloud.neutron
	if nic.Port != "" {
		if p, found := neutron.ports.get(nic.Port); found && p.DeviceID == "" {
			return p, nil
		}
		return nil, fmt.Errorf("port %s is gone or still in use", nic.Port)
	}
	net, found := neutron.networks.get(nic.Network)
	if !found || !net.Shared && net.ProjectID != s.project {
		return nil, fmt.Errorf("failed to allocate the network %s", nic.Network)
	}
	p, err := neutron.addPort(newPort(neutron.newStandard(s.project), net), portFields{
		FixedIPs: optional[[]fixedIP]{nic.Address.IsValid(), []fixedIP{{Address: nic.Address}}},
		Groups:   optional[array[string]]{s.securityGroups != nil, s.securityGroups},
	})
	if err == nil {
		s.ownPorts = append(s.ownPorts, p)
	}
	return p, err
}

func (n *nova) unplugPorts(s *server) {
	for _, p := range s.ports {
		p.DeviceID, p.DeviceOwner, p.Status, p.server = "", "", "DOWN", nil
		n.cloud.neutron.touch(p)
		if slices.Contains(s.ownPorts, p) {
			n.cloud.neutron.destroyPort(p)
		}
	}
	s.ports, s.ownPorts = nil, nil
}

func (n *nova) deleteServer(_ *request, s *server) (reply, error) {
	// A server that never ran has nothing to restore.
	if n.cloud.opts.SoftDelete && s.launched != "" {
		n.record(s, "delete")
		n.begin(s, "soft-deleting", n.cloud.opts.Latency.ServerDelete, func() { n.setState(s, "soft-delete", "") })
	} else {
		n.startDeleting(s)
	}
	return noContent()
}

const keptDeletedServers = 5000

func (n *nova) startDeleting(s *server) {
	if s.task == "deleting" {
		return
	}
	n.record(s, "delete")
	n.begin(s, "deleting", n.cloud.opts.Latency.ServerDelete, func() {
		n.unplugPorts(s)
		n.releaseDisks(s)
		s.vacate()
		if g := s.group; g != nil {
			g.members = without(g.members, s.id)
		}
		n.cores[s.project] -= s.flavor.vcpus
		n.ram[s.project] -= s.flavor.ram
		n.servers.remove(s)
		n.setState(s, "deleted", "")
		s.userData, s.tags = "", nil
		n.deleted = append(n.deleted[max(0, len(n.deleted)-keptDeletedServers):], s)
	})
}

// allow refuses an action unless the server is in one of the states.
func (s *server) allow(action string, states ...string) error {
	if !slices.Contains(states, s.state) {
		return conflict("Cannot '%s' instance %s while it is in vm_state %s", action, s.id, s.state)
	}
	return nil
}

// idle refuses an action while another is under way.
func (s *server) idle(action string) error {
	if s.task != "" {
		return conflict("Cannot '%s' instance %s while it is in task_state %s", action, s.id, s.task)
	}
	return nil
}

// power starts an action that needs an idle server, and that ends in the given state.
func (n *nova) power(s *server, action, task, result string, from ...string) error {
	if err := cmp.Or(s.allow(action, from...), s.idle(action)); err != nil {
		return err
	}
	if s.launched == "" {
		return conflict("Instance %s is not ready", s.id)
	}
	n.record(s, action)
	n.begin(s, task, n.cloud.opts.Latency.ServerPower, func() { n.setState(s, result, "") })
	return nil
}

func (n *nova) act(r *request, s *server) (reply, error) {
	var in struct {
		Stop        json.RawMessage `json:"os-stop"`
		Start       json.RawMessage `json:"os-start"`
		ForceDelete json.RawMessage `json:"forceDelete"`
		Console     json.RawMessage `json:"os-getConsoleOutput"`
		Migrate     json.RawMessage `json:"migrate"`
		Confirm     json.RawMessage `json:"confirmResize"`
		MigrateLive *struct {
			Host  optional[*struct{}] `json:"host"` // Only null is simulated.
			Block json.RawMessage     `json:"block_migration"`
		} `json:"os-migrateLive"`
		Reboot struct {
			Type string `json:"type"`
		} `json:"reboot"`
	}
	err := decodeStrict(r.body, &in)
	switch {
	case err != nil:
	case in.Stop != nil:
		err = n.power(s, "stop", "powering-off", "stopped", "active", "error")
	case in.Start != nil:
		err = n.power(s, "start", "powering-on", "active", "stopped")
	case in.Reboot.Type == "SOFT":
		err = n.power(s, "reboot", "rebooting", "active", "active")
	case in.Reboot.Type == "HARD":
		err = n.power(s, "reboot", "rebooting_hard", "active", "active", "stopped", "error")
	case in.MigrateLive != nil && in.MigrateLive.Host.given && in.MigrateLive.Block != nil:
		err = n.migrateLive(r, s)
	case in.Migrate != nil:
		err = n.migrateCold(r, s)
	case in.Confirm != nil:
		return n.confirmMove(s)
	case in.ForceDelete != nil:
		n.startDeleting(s)
	case in.Console != nil && s.host == nil:
		err = conflict("Instance %s is not ready", s.id)
	case in.Console != nil:
		return ok(object{"output": ""})
	default:
		err = badRequest("Malformed request body")
	}
	return reply{status: http.StatusAccepted}, err
}

func listActions(_ *request, s *server) (reply, error) {
	return ok(object{"instanceActions": s.actions})
}

// showAction tells why an action failed from microversion 2.84, and by default only to an administrator.
func showAction(r *request, s *server) (reply, error) {
	i := slices.IndexFunc(s.actions, func(a instanceAction) bool { return a.RequestID == r.PathValue("request") })
	if i < 0 {
		return reply{}, notFound("Action %s not found", r.PathValue("request"))
	}
	action, event := s.actions[i], object{"result": "Success"}
	if action.failure != "" {
		event["result"] = "Error"
	}
	if r.micro >= 84 && r.admin() {
		event["details"] = nullable(action.failure)
	}
	return ok(object{"instanceAction": struct {
		instanceAction
		Events []object `json:"events"`
	}{action, []object{event}}})
}
