package rest

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"kubestead/internal/engine"
	"kubestead/internal/redact"
)

// Error is a service's refusal of a call.
type Error struct {
	Service, Method, Path string
	Status                int
	// Type is Neutron's name for the cause, such as OverQuota.
	Type    string
	Message string

	retryAfter time.Duration
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s answered %d to %s %s: %s", e.Service, e.Status, e.Method, e.Path, cmp.Or(e.Message, http.StatusText(e.Status)))
}

// Is reports whether err is a refusal with this HTTP status.
func Is(err error, status int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == status
}

// IsOverQuota reports whether Neutron refused for lack of quota.
func IsOverQuota(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Type == "OverQuota"
}

// Classify marks an error of gophercloud or the network as engine.Passing if another try may succeed.
func Classify(err error) error { return classify(err, err) }

// classify judges cause, and gives its verdict to shown.
func classify(cause, shown error) error {
	if answer, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](cause); ok {
		busy := answer.Actual == http.StatusTooManyRequests || answer.Actual == http.StatusRequestTimeout
		if busy || answer.Actual >= 500 && answer.Actual != http.StatusNotImplemented {
			return engine.PassingAfter(shown, retryAfter(answer.ResponseHeader))
		}
		return shown
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](cause)
	lookup, isLookup := errors.AsType[*net.DNSError](cause)
	if untrusted || isLookup && lookup.IsNotFound || errors.Is(cause, context.Canceled) {
		return shown
	}
	if _, broken := errors.AsType[net.Error](cause); broken || errors.Is(cause, io.ErrUnexpectedEOF) || errors.Is(cause, io.EOF) {
		return engine.Passing(shown)
	}
	return shown
}

func retryAfter(header http.Header) time.Duration {
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(at)
	}
	return 0
}

// explain turns gophercloud's error into ours. The answer's body is dropped, since it can echo the request.
func (s service) explain(r request, err error) error {
	if again, ok := errors.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		return Classify(fmt.Errorf("logging in again: %w", again.ErrReauth))
	}
	if after, ok := errors.AsType[*gophercloud.ErrErrorAfterReauthentication](err); ok {
		err = after.ErrOriginal
	}
	answer, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	if !ok {
		return Classify(fmt.Errorf("calling %s: %w", s.name, err))
	}
	e := &Error{Service: s.name, Method: r.method, Path: r.path, Status: answer.Actual, retryAfter: retryAfter(answer.ResponseHeader)}
	e.Type, e.Message = readFault(answer.Body)
	if s.fault != nil {
		e.Message = cmp.Or(s.fault(answer.Body), e.Message)
	}
	e.Message = Redact(e.Message)
	if e.conflictPasses() {
		return engine.Passing(e)
	}
	return classify(answer, e)
}

// unsettled matches Nova's and Octavia's words for an object that is between two states.
var unsettled = regexp.MustCompile(`immutable|PENDING_|task_state|vm_state building|still in use`)

func (e *Error) conflictPasses() bool {
	switch e.Status {
	case http.StatusPreconditionFailed:
		return true
	case http.StatusConflict:
		// What was just deleted can hold on to a port, a subnet or a group for a moment.
		return strings.Contains(e.Type, "InUse") || e.Type == "SecurityGroupRuleExists" || unsettled.MatchString(e.Message)
	}
	return false
}

// readFault reads the services' formats: {"NeutronError": {…}}, {"badRequest": {…}} and {"faultstring": …}.
func readFault(body []byte) (kind, message string) {
	var flat struct{ Faultstring, Message string }
	if json.Unmarshal(body, &flat) == nil && flat.Faultstring+flat.Message != "" {
		return "", flat.Faultstring + flat.Message
	}
	var nested map[string]struct{ Type, Message string }
	if json.Unmarshal(body, &nested) == nil {
		for _, fault := range nested {
			return fault.Type, fault.Message
		}
	}
	return "", string(body)
}

const longestMessage = 500

// Redact makes a service's words fit to show: one short line, with no user data or other secret.
func Redact(message string) string {
	message = strings.Join(strings.Fields(redact.Text(message)), " ")
	if runes := []rune(message); len(runes) > longestMessage {
		return string(runes[:longestMessage]) + "…"
	}
	return message
}
