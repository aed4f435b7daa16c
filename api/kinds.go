package api

// Object is a document of one of our kinds, with the keys apiVersion, kind, metadata and spec.
type Object interface {
	// Default fills in what can be decided offline.
	Default()
	// Validate reports everything that can be told offline. Call Default first.
	Validate() Problems
}

// Kinds lists the kinds that a file may hold.
func Kinds() []string { return append([]string{KindCluster}, ManagedKinds()...) }

// NewObject returns an empty object of one of Kinds, or nil for any other.
func NewObject(kind string) Object {
	if kind == KindCluster {
		return &Cluster{}
	}
	return NewManaged(kind)
}
