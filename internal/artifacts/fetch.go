package artifacts

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"kubestead/internal/engine"
	"kubestead/internal/redact"
)

var retriedCodes = []int{
	http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// Fetch opens a download for a step. It tries once, and marks the errors that the step may wait out.
func Fetch(ctx context.Context, url string) (io.ReadCloser, error) {
	return fetchThrough(ctx, remote.DefaultTransport, url)
}

func fetchThrough(ctx context.Context, via http.RoundTripper, url string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	// Otherwise net/http unpacks a .tar.gz that a server labels with Content-Encoding: gzip.
	request.Header.Set("Accept-Encoding", "identity")
	client := http.Client{Transport: via}
	response, err := client.Do(request)
	if err != nil {
		return nil, engine.Passing(err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	err = fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	if code := response.StatusCode; code >= http.StatusInternalServerError || code == http.StatusTooManyRequests {
		err = engine.Passing(err)
	}
	return nil, err
}

// get runs outside any step, so it tries as often as a registry is tried.
func get(ctx context.Context, url string, out io.Writer) error {
	body, err := fetchThrough(ctx, transport.NewRetry(remote.DefaultTransport, transport.WithRetryStatusCodes(retriedCodes...)), url)
	if err != nil {
		return fmt.Errorf("%w; check that the version exists and that any mirror holds this file", err)
	}
	defer body.Close()
	if _, err := io.Copy(out, body); err != nil {
		return fmt.Errorf("downloading %s: %w", redact.Text(url), err)
	}
	return nil
}
