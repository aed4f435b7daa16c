package rest

import (
	"context"
	"net/http"
)

// Console reads the last lines that a server has written to its console.
func (c *Client) Console(ctx context.Context, id string, lines int) (string, error) {
	var answer struct {
		Output string `json:"output"`
	}
	body := Fields{"os-getConsoleOutput": Fields{"length": lines}}
	_, err := c.nova.do(ctx, request{method: http.MethodPost, path: c.Servers.pathOf(id) + "/action", body: body, result: &answer})
	return answer.Output, err
}
