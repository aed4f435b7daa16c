package magnum

import (
	"context"
	"math"
	"net/http"
	"regexp"

	"kubestead/internal/openstack/rest"
)

// everyWrite is the size of Client.writing, and so the weight of a call that is to be alone.
const everyWrite = math.MaxInt64

var noDriver = regexp.MustCompile(`Cluster type \(.*\) not supported`)

// write makes a call for which Magnum looks up a driver. A new process of Magnum's loads its drivers during the first
// such call, and meanwhile tells the others that theirs does not exist. So that is believed only of a call that was alone.
func (c *Client) write[T any](ctx context.Context, version int, method, path string, body any) (*T, error) {
	try := func(weight int64) (*T, error) {
		if err := c.writing.Acquire(ctx, weight); err != nil {
			return nil, err
		}
		defer c.writing.Release(weight)
		return call[T](ctx, c.at(version), method, path, body)
	}
	result, err := try(1)
	if rest.Is(err, http.StatusBadRequest) && noDriver.MatchString(err.Error()) {
		return try(everyWrite)
	}
	return result, err
}
