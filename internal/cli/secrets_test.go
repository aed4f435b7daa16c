package cli

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
)

func TestNoSecretIsInAFailedRunsOutputLogOrTrace(t *testing.T) {
	var mu sync.Mutex
	secrets := map[string]string{"xy-secret": "the proxy's password", "flag-secret": "a flag's token"}
	// Nova quotes the input that it finds invalid.
	newcomerBehind(t, func(cloud http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/servers") {
				cloud.ServeHTTP(w, r)
				return
			}
			body, _ := io.ReadAll(r.Body)
			var asked struct {
				Server struct {
					UserData string `json:"user_data"`
				}
			}
			_ = json.Unmarshal(body, &asked)
			mu.Lock()
			defer mu.Unlock()
			secrets[asked.Server.UserData[:40]], secrets[r.Header.Get("X-Auth-Token")] = "user data", "the login's token"
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(map[string]any{"badRequest": map[string]string{"message": "Invalid input. Value: " + asked.Server.UserData}})
		})
	})
	expectOutput(t, 0, initLine) // for its SSH key
	writeFile(t, "cluster.yaml", withSecrets)
	var out strings.Builder
	code := Main(t.Context(), strings.Fields("apply --yes --until infrastructure --trace trace.json"), strings.NewReader(""), &out, &out)
	trace, _ := os.ReadFile("trace.json")
	mu.Lock()
	defer mu.Unlock()
	for name, text := range map[string]string{"output": out.String(), "log": lastLog("demo-apply"), "trace": string(trace)} {
		if code != exitFailed || !strings.Contains(text, "demo-cp-1: create server") {
			t.Errorf("exit %d, and the %s lacks the failed step:\n%s", code, name, text)
		}
		for secret, what := range secrets {
			if strings.Contains(text, secret) {
				t.Errorf("%s is in the %s:\n%s", what, name, text)
			}
		}
	}
}
