// Package kubeclient is the small part of the Kubernetes API that kubestead
// needs. It leaves out client-go's typed clients, which are slow to build and link.
package kubeclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"kubestead/internal/engine"
)

// fieldManager owns the fields that kubestead writes.
const fieldManager = "kubestead"

const (
	dialTimeout    = 3 * time.Second
	requestTimeout = 15 * time.Second
)

// Client talks to one address. Errors that a starting or briefly absent API
// server gives are Passing.
type Client struct {
	rest      *rest.RESTClient
	address   string
	transport http.RoundTripper

	discovering sync.Mutex
	// resources has what each API group was last heard to serve, by its path.
	resources map[string][]metav1.APIResource
}

// Dialer opens the client's connections.
type Dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// New returns a client for a host and port. With a nil dial it connects as
// kubectl would: directly, or through the environment's proxy.
func New(address string, config *tls.Config, dial Dialer) (*Client, error) {
	transport := &http.Transport{TLSClientConfig: config.Clone(), TLSHandshakeTimeout: requestTimeout, ForceAttemptHTTP2: true}
	// A connection to a VIP's dead holder must be noticed, not waited on.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 5 * time.Second, PingTimeout: 10 * time.Second}
	if dial == nil {
		dial, transport.Proxy = new(net.Dialer).DialContext, http.ProxyFromEnvironment
	}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		defer cancel()
		return dial(ctx, network, address)
	}

	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	client, err := rest.UnversionedRESTClientForConfigAndClient(&rest.Config{
		Host:                 "https://" + address,
		NegotiatedSerializer: serializer.NewCodecFactory(scheme).WithoutConversion(),
		QPS:                  -1, // the engine bounds the work
		WarningHandler:       rest.NoWarnings{},
	}, &http.Client{Transport: transport, Timeout: requestTimeout})
	return &Client{rest: client, address: address, transport: transport, resources: map[string][]metav1.APIResource{}}, err
}

// Config lets a library that makes its own clients share this one's connection.
func (c *Client) Config() *rest.Config {
	return &rest.Config{Host: "https://" + c.address, Transport: c.transport, Timeout: requestTimeout, QPS: -1, WarningHandler: rest.NoWarnings{}}
}

// Get reads the object or list at path, which may have a query.
func (c *Client) Get[T any](ctx context.Context, path string) (T, error) {
	var object T
	body, err := send(ctx, c.rest.Get().RequestURI(path))
	if err == nil {
		err = json.Unmarshal(body, &object)
	}
	return object, err
}

// Find is Get for an object that may not exist. It then returns nil.
func (c *Client) Find[T any](ctx context.Context, path string) (*T, error) {
	object, err := c.Get[T](ctx, path)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return &object, err
}

// Text reads what is no object, such as a log.
func (c *Client) Text(ctx context.Context, path string) (string, error) {
	body, err := send(ctx, c.rest.Get().AbsPath(path))
	return string(body), err
}

// Ready gives a Passing error, which names the checks that fail, until the API server is ready.
func (c *Client) Ready(ctx context.Context) error {
	body, err := c.rest.Get().AbsPath("/readyz").MaxRetries(0).DoRaw(ctx)
	var failing []string
	for line := range strings.Lines(string(body)) {
		if check, ok := strings.CutPrefix(line, "[-]"); ok {
			name, _, _ := strings.Cut(check, " ")
			failing = append(failing, name)
		}
	}
	if len(failing) > 0 {
		return engine.NotYet("the API server waits for %s", failing[0])
	}
	return classify(err)
}

// Apply makes the object at path as given, server-side. The object is YAML or JSON.
func (c *Client) Apply(ctx context.Context, path string, object []byte) error {
	_, err := send(ctx, c.rest.Patch(types.ApplyPatchType).AbsPath(path).Body(object).
		Param("fieldManager", fieldManager).Param("force", "true"))
	return err
}

// Merge sends patch, as JSON, to be merged into the object at path.
func (c *Client) Merge(ctx context.Context, path string, patch any) error {
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = send(ctx, c.rest.Patch(types.MergePatchType).AbsPath(path).Body(body).Param("fieldManager", fieldManager))
	return err
}

// Delete removes the object at path, if there is one, with no grace period. Remove is the gentle way.
func (c *Client) Delete(ctx context.Context, path string) error {
	_, err := send(ctx, c.rest.Delete().AbsPath(path).Param("gracePeriodSeconds", "0"))
	return IgnoreNotFound(err)
}

func send(ctx context.Context, request *rest.Request) ([]byte, error) {
	result := request.MaxRetries(0).Do(ctx)
	body, _ := result.Raw() // Error has the same failure, with the server's own words
	return body, classify(result.Error())
}

func classify(err error) error {
	if err == nil {
		return nil
	}
	if refused, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("what answers is not this cluster's API server: %w", refused)
	}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := status.Status().Code
		if code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || apierrors.IsConflict(err) {
			return engine.Passing(err)
		}
		return err
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = cmp.Or(failed.Err, err)
	}
	return engine.NotYet("no answer from the API server: %w", err)
}

// Metadata reads no more of the object at path than that. It returns nil if there is none.
func (c *Client) Metadata(ctx context.Context, path string) (*metav1.ObjectMeta, error) {
	body, err := send(ctx, c.rest.Get().AbsPath(path).SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"))
	if err != nil {
		return nil, IgnoreNotFound(err)
	}
	var object metav1.PartialObjectMetadata
	return &object.ObjectMeta, json.Unmarshal(body, &object)
}

// Remove deletes the object at path, if there is one, as kubectl does: its pods go too, and get time to end.
func (c *Client) Remove(ctx context.Context, path string) error {
	_, err := send(ctx, c.rest.Delete().AbsPath(path).Param("propagationPolicy", string(metav1.DeletePropagationBackground)))
	return IgnoreNotFound(err)
}

// IgnoreNotFound is for calls to which an absent object is as good as success.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Create adds an object, in JSON, to the collection at path, unless that has one of its name.
func (c *Client) Create(ctx context.Context, path string, object []byte) error {
	_, err := send(ctx, c.rest.Post().AbsPath(path).SetHeader("Content-Type", "application/json").Body(object))
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
