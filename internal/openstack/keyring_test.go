package openstack

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"kubestead/internal/engine"
	"kubestead/sandbox/cloudsim"
)

// refuseCredentials answers so many calls about application credentials with a status.
func (w *world) refuseCredentials(status, calls int) (stop func()) {
	return w.sim.Inject(func(c cloudsim.Call) cloudsim.Fault {
		if !strings.Contains(c.Path, "/application_credentials") || calls == 0 {
			return cloudsim.Fault{}
		}
		calls--
		return cloudsim.Fault{Status: status}
	})
}

const everyTime = -1

func TestCredentialsThatCannotBeListedAreNotTakenForGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := inBubble(t, cloudsim.Options{})
		file := w.file()
		w.apply(file)
		record, _ := w.inventory().Record()
		inUse := w.issue(w.Cloud, file, record, "").CredentialID

		stop := w.refuseCredentials(http.StatusNotFound, 4)
		w.equal("a new login after false 404s", w.issue(w.Cloud, file, record, inUse), nil)
		stop()

		stop = w.refuseCredentials(http.StatusForbidden, everyTime)
		w.equal("a new login under a 403", w.issue(w.Cloud, file, record, inUse), nil)
		w.contains(w.PlanTeardown(&engine.Graph{}, w.inventory(), TeardownOptions{}), inUse, "cannot list")
		stop()

		stop = w.refuseCredentials(http.StatusNotFound, 4)
		w.check(w.destroy(w.demo))
		stop()
		w.equal("credentials after destroy", w.credentials(), []string{})
	})
}

func TestACloudWithoutCredentials(t *testing.T) {
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
		synctest.Test(t, func(t *testing.T) {
			w := inBubble(t, cloudsim.Options{})
			w.refuseCredentials(status, everyTime)
			before := w.contents()
			w.apply(w.file())
			w.check(w.destroy(w.demo))
			w.unchanged(before)
		})
	}
}
