package cli

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

const withSecrets = smallest + `  proxy: {http: "http://ann:pr%40xy-secret@proxy.example.com:3128"}
  registries: [{name: registry.example.com, username: bob, password: 'registry "secret"'}]
  kubernetes: {apiServer: {extraArgs: {webhook-token: flag-secret}}}
`

// consoleSays gives every server a console log, which the simulator's lack.
func consoleSays(log string) func(http.Handler) http.Handler {
	return func(cloud http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if bytes.Contains(body, []byte("os-getConsoleOutput")) {
				_ = json.NewEncoder(w).Encode(map[string]string{"output": log})
				return
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			cloud.ServeHTTP(w, r)
		})
	}
}

func readReport(t *testing.T, parts ...string) string {
	t.Helper()
	text, err := os.ReadFile("report.txt")
	if info, _ := os.Stat("report.txt"); err != nil || info.Mode() != 0o600 {
		t.Fatalf("the report is %v, %v", info, err)
	}
	for _, part := range parts {
		if !bytes.Contains(text, []byte(part)) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
	return string(text)
}

func TestAReportHasTheEvidenceAndNoSecret(t *testing.T) {
	login := base64.StdEncoding.EncodeToString([]byte(`bob:registry "secret"`))
	newcomerBehind(t, consoleSays("\x1b[31mFAILED\x1b[0m to mount\r\nproxy said no to pr@xy-secret, and the registry to "+login))
	expectOutput(t, 0, initLine) // for its SSH key
	writeFile(t, "cluster.yaml", withSecrets+"  addons: {helm: [{name: app, chart: ., values: {database: {dsn: chart-secret}}}]}\n")
	writeFile(t, "report.txt", "an earlier one, which all may read")
	if err := os.Chmod("report.txt", 0o644); err != nil {
		t.Fatal(err)
	}

	expectOutput(t, exitFailed, "status --report report.txt", "Wrote report.txt", "no cluster demo")
	withChart := readReport(t, "==> status failed", "no cluster demo", `"database": "[hidden]"`)

	writeFile(t, "cluster.yaml", withSecrets)
	expectOutput(t, 0, "apply --yes --until infrastructure")
	expectOutput(t, exitFailed, "status --report report.txt", "demo is not healthy")
	report := readReport(t, "==> demo-cp-1: console\nFAILED to mount\n", "it has not been set up", "proxy.example.com:3128", `"uid"`, "demo-cp-1: create server")
	for _, secret := range []string{"xy-secret", `secret\"`, login, "flag-secret", "chart-secret", "PRIVATE KEY"} {
		if strings.Contains(withChart+report, secret) {
			t.Errorf("%q is in:\n%s%s", secret, withChart, report)
		}
	}

	expectOutput(t, exitUsage, "status --report missing/report.txt", "cannot write in missing")
	expectOutput(t, exitUsage, "status --report .", "regular file")
}
