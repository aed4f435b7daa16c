package cloudsim

import (
	"io"
	"net/http"
	"net/http/httptest"
)

// RoundTrip serves a call without a socket, whatever its host, so that a test can run under testing/synctest.
func (c *Cloud) RoundTrip(sent *http.Request) (*http.Response, error) {
	ctx := sent.Context()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	received := sent.Clone(ctx)
	if received.Host = sent.URL.Host; received.Body == nil {
		received.Body = http.NoBody
	}
	answered := make(chan *http.Response, 1)
	go func() {
		defer close(answered)
		defer func() {
			if cause := recover(); cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
				panic(cause)
			}
		}()
		recorder := httptest.NewRecorder()
		c.ServeHTTP(recorder, received)
		answered <- recorder.Result()
	}()
	select {
	case answer := <-answered:
		if answer != nil {
			answer.Request = sent
			return answer, nil
		}
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return nil, io.ErrUnexpectedEOF
}
