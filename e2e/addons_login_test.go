//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"kubestead/internal/openstack/login"
)

// addRestrictedLogin gives the cluster's commands a clouds.yaml that also has the entry "robot",
// a new application credential, whose ID it returns.
func (c *testCluster) addRestrictedLogin(t *testing.T, project cloud) string {
	t.Helper()
	var made struct {
		Credential struct{ ID, Secret string } `json:"application_credential"`
	}
	project.call(t, login.Identity, http.MethodPost, "users/"+project.session.UserID+"/application_credentials", fields{"application_credential": fields{"name": "robot"}}, &made)
	clouds, file := readFile(t, os.Getenv("OS_CLIENT_CONFIG_FILE")), filepath.Join(t.TempDir(), "clouds.yaml")
	clouds += fmt.Sprintf("  robot: {auth_type: v3applicationcredential, auth: {%s, application_credential_id: %q, application_credential_secret: %q}}\n",
		regexp.MustCompile(`auth_url: .*`).FindString(clouds), made.Credential.ID, made.Credential.Secret)
	must(t, os.WriteFile(file, []byte(clouds), 0o600))
	c.env = append(c.env, "OS_CLIENT_CONFIG_FILE="+file)
	return made.Credential.ID
}

func TestThePlanSaysWhichLoginGoesIn(t *testing.T) {
	if !inSandbox(t, "--api-only") {
		return
	}
	c := newCluster(t, "login", `
openstack: {image: debian-12, externalNetwork: public, cloud: sandbox}
controlPlane: {count: 1, flavor: m1.xlarge}`)
	c.addRestrictedLogin(t, openCloud(t, ""))
	c.run("plan").expect(t, 0, "an application credential of sandbox")
	c.edit(t, "cloud: sandbox", "cloud: robot")
	c.run("plan").expect(t, 0, "your own goes into the cluster")
	c.edit(t, "cloud: robot", "cloud: sandbox, clusterCloud: robot")
	c.run("plan").expect(t, 0, `that of the entry "robot" goes into the cluster`)
	c.edit(t, "clusterCloud: robot", "clusterCloud: sandbox")
	c.run("plan").expect(t, 3, "openstack.clusterCloud", "application credential")
}
