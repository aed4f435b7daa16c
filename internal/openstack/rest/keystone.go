package rest

// Credential is one of the logged-in user's application credentials, in any project.
type Credential struct {
	Header
	// Secret is only in the answer to a create call.
	Secret string `json:"secret,omitempty"`
	// Roles left out of a create call means all that the user has in the project.
	Roles []Header `json:"roles,omitempty"`
}
