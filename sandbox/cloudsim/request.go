package cloudsim

import (
	"bytes"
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

// faultEnvelope wraps an error as Nova and Cinder do.
func faultEnvelope(e *apiError) any {
	name, known := map[int]string{
		http.StatusBadRequest: "badRequest", http.StatusForbidden: "forbidden", http.StatusNotFound: "itemNotFound",
		http.StatusMethodNotAllowed: "badMethod", http.StatusConflict: "conflictingRequest",
		http.StatusRequestEntityTooLarge: "overLimit", http.StatusTooManyRequests: "overLimit",
		http.StatusServiceUnavailable: "serviceUnavailable",
	}[e.status]
	if !known {
		name = "computeFault"
	}
	return object{name: object{"code": e.status, "message": e.message}}
}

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
