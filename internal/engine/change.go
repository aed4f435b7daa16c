package engine

// Change is one line of a plan.
type Change struct {
	Action     Action     `json:"action"`
	Kind       string     `json:"kind"`
	Name       string     `json:"name"`
	Disruption Disruption `json:"disruption"`
	// Detail says what or why, in a few words.
	Detail string `json:"detail,omitempty"`
}

// Action is what happens to a thing.
type Action string

// The actions.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
)

// Disruption is what a change costs the cluster's users.
type Disruption string

// The disruptions, mildest first.
const (
	Harmless Disruption = "none"
	Restarts Disruption = "restart"
	Drains   Disruption = "drain"
	// Deletes marks the loss of a node that has joined.
	Deletes Disruption = "delete"
)

// Changing describes a step's single, harmless change.
func Changing(action Action, kind, name, detail string) []Change {
	return Disrupting(Harmless, action, kind, name, detail)
}

// Disrupting describes a step's single change, and its cost.
func Disrupting(cost Disruption, action Action, kind, name, detail string) []Change {
	return []Change{{Action: action, Kind: kind, Name: name, Disruption: cost, Detail: detail}}
}
