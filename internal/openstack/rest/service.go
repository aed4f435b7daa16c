package rest

import (
	"context"
	"net/url"

	"kubestead/internal/openstack/login"
)

// Service is an API whose types live in another package, such as Magnum's.
type Service struct{ service }

// Dialect is how a Service speaks.
type Dialect struct {
	// Name is for messages.
	Name string
	// Headers go with every call.
	Headers map[string]string
	// Fault reads the body of a refusal. Where it is nil or finds nothing, the usual formats are tried.
	Fault func(body []byte) string
}

// Open makes no call. If the cloud lacks the service, calls to it give login.ErrNoService.
func Open(session *login.Session, kind login.Service, d Dialect) Service {
	client, err := session.Client(kind)
	if err == nil {
		client.MoreHeaders = d.Headers
	}
	return Service{service{name: d.Name, client: client, absent: err, fault: d.Fault}}
}

// Call makes one call. Either of body and result may be nil.
func (s Service) Call(ctx context.Context, method, path string, body, result any) error {
	_, err := s.do(ctx, request{method: method, path: path, body: body, result: result})
	return err
}

// List reads every page of the list under key.
func (s Service) List[T any](ctx context.Context, path, key string, query url.Values) ([]T, error) {
	return Collection[T]{service: s.service, path: path, many: key, query: query}.List(ctx)
}
