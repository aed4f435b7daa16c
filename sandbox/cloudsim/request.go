package cloudsim

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// request is a call as a handler sees it. Its path is below the service's prefix.
type request struct {
	*http.Request
	body  []byte
	query url.Values
	token *token
	// origin is the scheme and host that the client used, and root adds the service's prefix.
	origin, root string
	// micro is the minor part of the microversion, for the services that have one.
	micro       int
	pageSize    int
	replyHeader http.Header
}

func (r *request) id() string      { return r.PathValue("id") }
func (r *request) project() string { return r.token.project.ID }
func (r *request) admin() bool     { return r.token.project != nil && r.token.user.admin }

// owns reports whether the caller may manage what belongs to the project.
func (r *request) owns(project string) bool { return r.admin() || project == r.project() }

// reply is a successful answer.
type reply struct {
	status int
	body   any
}

// object is the outer layer of an answer.
type object map[string]any

func ok(body any) (reply, error)       { return reply{http.StatusOK, body}, nil }
func created(body any) (reply, error)  { return reply{http.StatusCreated, body}, nil }
func accepted(body any) (reply, error) { return reply{http.StatusAccepted, body}, nil }
func noContent() (reply, error)        { return reply{status: http.StatusNoContent}, nil }

// apiError is a refusal.
type apiError struct {
	status int
	// kind is the name of the exception, which only Neutron tells.
	kind    string
	message string
}

func (e *apiError) Error() string { return e.message }

func (e *apiError) as(kind string) *apiError {
	e.kind = kind
	return e
}

func fail(status int, format string, args ...any) *apiError {
	return &apiError{status: status, message: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) *apiError {
	return fail(http.StatusBadRequest, format, args...)
}

func forbidden(format string, args ...any) *apiError {
	return fail(http.StatusForbidden, format, args...)
}

func notFound(format string, args ...any) *apiError {
	return fail(http.StatusNotFound, format, args...)
}

func conflict(format string, args ...any) *apiError {
	return fail(http.StatusConflict, format, args...)
}

func errNoRoute() error { return notFound("The resource could not be found.") }

// decodeStrict refuses unknown fields and wrong types.
func decodeStrict(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		return nil
	}
	if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return badRequest("Unrecognized attribute(s) '%s'", strings.Trim(field, `"`))
	}
	return badRequest("Invalid input: %s", strings.TrimPrefix(err.Error(), "json: "))
}

// member returns the value under key of the body's outer object, or nil.
func (r *request) member(key string) json.RawMessage {
	var outer map[string]json.RawMessage
	if json.Unmarshal(r.body, &outer) != nil {
		return nil
	}
	return outer[key]
}

// decode reads the value under key of the body's outer object.
func (r *request) decode(key string, into any) error {
	value := r.member(key)
	if value == nil {
		return badRequest("Unable to find '%s' in request body", key)
	}
	return decodeStrict(value, into)
}

// optional is a field of a request that may be left out, which is not the same as null.
type optional[T any] struct {
	given bool
	value T
}

func (o *optional[T]) UnmarshalJSON(data []byte) error {
	o.given = true
	return decodeStrict(data, &o.value)
}

func given[T any](v T) optional[T] { return optional[T]{true, v} }

func (o optional[T]) assign(to *T) {
	if o.given {
		*to = o.value
	}
}

// nullable is text that is written as null when it is empty.
type nullable string

func (n nullable) MarshalJSON() ([]byte, error) {
	if n == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(n))
}

// array is a list that is written as [] when it is nil.
type array[T any] []T

func (a array[T]) MarshalJSON() ([]byte, error) {
	if a == nil {
		return []byte("[]"), nil
	}
	return json.Marshal([]T(a))
}

type link struct {
	Rel  string `json:"rel"`
	Href string `json:"href"`
}

type idRef struct {
	ID string `json:"id"`
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}

// newHexID is an ID as Keystone writes them.
func newHexID() string { return hex.EncodeToString(randomBytes(16)) }

// newID is a version 4 UUID.
func newID() string {
	b := randomBytes(16)
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
