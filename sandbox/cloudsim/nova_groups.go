package cloudsim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

type serverGroup struct {
	id, name, project, user, policy string
	members                         []string
	// placed counts the members on each host.
	placed map[*host]int
}

func (g *serverGroup) identity() (id, project string) { return g.id, g.project }

func (n *nova) createGroup(r *request) (reply, error) {
	var in struct {
		Name     string   `json:"name"`
		Policy   string   `json:"policy"`
		Policies []string `json:"policies"`
	}
	if err := r.decode("server_group", &in); err != nil {
		return reply{}, err
	}
	if err := cmp.Or(r.needs(64, "policy", in.Policy != ""), checkNovaName(in.Name)); err != nil {
		return reply{}, err
	}
	if r.micro >= 64 && in.Policies != nil {
		return reply{}, badRequest("Additional properties are not allowed ('policies' was unexpected)")
	}
	policy, policies := cmp.Or(in.Policy, strings.Join(in.Policies, ",")), []string{"anti-affinity", "affinity"}
	if r.micro >= 15 {
		policies = append(policies, "soft-anti-affinity", "soft-affinity")
	}
	if !slices.Contains(policies, policy) {
		return reply{}, badRequest("Invalid input for field/attribute policy. Value: %s. '%[1]s' is not one of ['%s']", policy, strings.Join(policies, "', '"))
	}
	if !n.quota.allows(r.project(), "server_groups", n.groups.count(r.project())+1) {
		return reply{}, forbidden("Quota exceeded, too many server groups.")
	}
	g := n.groups.add(&serverGroup{id: newID(), name: in.Name, project: r.project(), user: r.token.user.ID, policy: policy, placed: map[*host]int{}})
	return ok(object{"server_group": viewGroup(r, g)})
}

func viewGroup(r *request, g *serverGroup) object {
	view := object{"id": g.id, "name": g.name, "members": array[string](g.members)}
	if r.micro >= 13 {
		view["project_id"], view["user_id"] = g.project, g.user
	}
	if r.micro >= 64 {
		view["policy"], view["rules"] = g.policy, object{}
	} else {
		view["policies"], view["metadata"] = []string{g.policy}, object{}
	}
	return view
}

// listGroups pages by offset, and gives no link to the next page.
func (n *nova) listGroups(r *request) (reply, error) {
	groups := n.groups.where(func(g *serverGroup) bool { return g.project == r.project() || r.admin() && r.query.Has("all_projects") })
	offset, _ := strconv.ParseUint(r.query.Get("offset"), 10, 31)
	limit, _ := strconv.ParseUint(r.query.Get("limit"), 10, 31)
	groups = groups[min(int(offset), len(groups)):]
	groups = groups[:min(cmp.Or(int(limit), len(groups)), len(groups))]
	return ok(object{"server_groups": mapped(groups, func(g *serverGroup) object { return viewGroup(r, g) })})
}

func (n *nova) findGroup(r *request, id string) (*serverGroup, error) {
	if g, found := n.groups.owned(r, id); found {
		return g, nil
	}
	return nil, notFound("Instance group %s could not be found.", id)
}

func showGroup(r *request, g *serverGroup) (reply, error) {
	return ok(object{"server_group": viewGroup(r, g)})
}

func (n *nova) deleteGroup(_ *request, g *serverGroup) (reply, error) {
	n.groups.remove(g)
	return noContent()
}
