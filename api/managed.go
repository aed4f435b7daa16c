package api

import (
	"maps"
	"slices"
	"time"
)

// Managed is a resource of a service that runs Kubernetes for its users: a MagnumTemplate, a MagnumCluster or a CCENode.
// In all three, a field that is left out has its default at creation, and never changes what exists.
type Managed interface {
	Object
	// ID says which resource this is, among those of a file.
	ID() ManagedID
	// Common returns the fields that all kinds have.
	Common() *ManagedSpec
}

// ManagedID names a managed resource.
type ManagedID struct {
	Kind, Name    string
	Cloud, Region string
	// Cluster is that of a CCENode.
	Cluster string
}

// ManagedKinds lists the kinds that are Managed.
func ManagedKinds() []string { return []string{KindMagnumTemplate, KindMagnumCluster, KindCCENode} }

// NewManaged returns an empty resource to decode into, or nil for any other kind.
func NewManaged(kind string) Managed {
	switch kind {
	case KindMagnumTemplate:
		return &MagnumTemplate{}
	case KindMagnumCluster:
		return &MagnumCluster{}
	case KindCCENode:
		return &CCENode{}
	}
	return nil
}

// ManagedMetadata identifies a managed resource.
type ManagedMetadata struct {
	// Name is the one in the service. The ID of something that exists will do too.
	Name string `json:"name"`
}

// ManagedSpec is the part of a spec that all managed kinds have.
type ManagedSpec struct {
	// Cloud is an entry of clouds.yaml. Default: OS_CLOUD, else the variables of an openrc file.
	Cloud string `json:"cloud,omitempty"`
	// RegionName overrides the login's.
	RegionName string `json:"regionName,omitempty"`
	// ProjectID guards against mistakes: a login to another project is refused.
	ProjectID string `json:"projectID,omitempty"`
	// State absent makes apply delete the resource. Default: present.
	State State `json:"state,omitempty"`
	// Wait keeps a run going until the service has finished. Default: true.
	Wait *bool `json:"wait,omitempty"`
	// Timeout is the longest that each wait takes, in seconds. Default: 3600.
	Timeout *int `json:"timeout,omitempty"`
}

// State says whether a resource should exist.
type State string

// The states.
const (
	Present State = "present"
	Absent  State = "absent"
)

// Values lists the states.
func (State) Values() []string { return names(Present, Absent) }

// Where is the login that the resource is reached with.
func (s *ManagedSpec) Where() OpenStack {
	return OpenStack{Cloud: s.Cloud, Region: s.RegionName, ProjectID: s.ProjectID}
}

// Patience is Timeout as a duration.
func (s *ManagedSpec) Patience() time.Duration { return time.Duration(*s.Timeout) * time.Second }

func (s *ManagedSpec) id(kind, name string) ManagedID {
	return ManagedID{Kind: kind, Name: name, Cloud: s.Cloud, Region: s.RegionName}
}

func (s *ManagedSpec) setDefaults() {
	if s.State == "" {
		s.State = Present
	}
	if s.Wait == nil {
		s.Wait = new(true)
	}
	if s.Timeout == nil {
		s.Timeout = new(3600)
	}
}

// validateManaged checks what the kinds share.
func validateManaged(r Managed, version, kind string) *validator {
	v := &validator{taken: map[[2]string]string{}}
	id, s := r.ID(), r.Common()
	v.constant("apiVersion", version, Version)
	v.constant("kind", kind, id.Kind)
	if v.required("metadata.name", id.Name) {
		v.cloudName("metadata.name", id.Name)
	}
	v.cloudName("cloud", s.Cloud)
	v.cloudName("regionName", s.RegionName)
	v.cloudName("projectID", s.ProjectID)
	v.oneOf("state", s.State)
	if *s.Timeout < 1 {
		v.Add("timeout", "must be at least 1 second, not %d; turn waiting off with wait: false", *s.Timeout)
	}
	return v
}

// texts checks fields that the services keep in 255 characters, and that may be left out.
func (v *validator) texts(fields map[string]*string) {
	for _, path := range slices.Sorted(maps.Keys(fields)) {
		if text := fields[path]; text != nil {
			v.cloudName(path, *text)
		}
	}
}

// optionalBetween is between for a number that may be left out.
func (v *validator) optionalBetween(path string, value *int, least, most int) {
	if value != nil {
		v.between(path, *value, least, most)
	}
}

// alias is the other spelling of a switch.
type alias struct {
	key, mainKey string
	value, main  **bool
}

// fold moves the value to the main spelling, unless the two disagree.
func (a alias) fold() {
	if *a.value != nil && (*a.main == nil || **a.main == **a.value) {
		*a.main, *a.value = *a.value, nil
	}
}

func (a alias) check(v *validator) {
	if *a.value != nil {
		v.Add(a.key, "is another name for %s, which says the opposite; keep one", a.mainKey)
	}
}
