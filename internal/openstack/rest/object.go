package rest

import (
	"strings"
	"time"
)

// Object is something in the cloud that a cluster can own.
type Object interface {
	Head() Header
}

// Header is what all such objects have.
type Header struct {
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	ProjectID string `json:"project_id,omitempty"`
	// Description is free text that the create call can set. For the kinds that
	// lack one, Head gives what stands in for it.
	Description string `json:"description,omitempty"`
	Created     Time   `json:"created_at,omitzero"`
}

// Head returns h.
func (h Header) Head() Header { return h }

// Time is a moment in UTC, which some services write without a zone.
type Time struct{ time.Time }

// UnmarshalJSON reads RFC 3339, with or without the zone.
func (t *Time) UnmarshalJSON(data []byte) (err error) {
	text := strings.Trim(string(data), `"`)
	if text == "null" || text == "" {
		return nil
	}
	if t.Time, err = time.Parse(time.RFC3339, text); err != nil {
		t.Time, err = time.Parse(time.RFC3339, text+"Z")
	}
	return err
}
