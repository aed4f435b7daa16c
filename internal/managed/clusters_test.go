package managed_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"kubestead/api"
	"kubestead/internal/openstack/login"
	"kubestead/sandbox/cloudsim"
)

func cluster(name, more string) string {
	return doc(api.KindMagnumCluster, name, "clusterTemplateID: t, "+more)
}

func TestAClustersLife(t *testing.T) {
	inWorld(t, func(w *world) {
		const fixed = `flavorID: m1.small, masterFlavorID: m1.large, keypair: ops, discoveryURL: "https://d.example/1", floatingIPEnabled: false, labels: {a: b}, `
		old := template("t", "masterLBEnabled: true, labels: {kube_tag: v1.33.0}")
		// The order in the file does not matter.
		w.apply(cluster("c", fixed+"masterCount: 3, nodeCount: 2")+old).says("CREATE_COMPLETE", "3 + 2 nodes")
		w.holds(w.magnum("clusters/c"), `{"flavor_id": "m1.small", "master_flavor_id": "m1.large", "keypair": "ops", "discovery_url": "https://d.example/1",
			"floating_ip_enabled": false, "labels": {"a": "b"}, "master_count": 3, "node_count": 2, "create_timeout": 60}`)
		w.settled(cluster("c", fixed+"masterCount: 3, nodeCount: 2"))
		w.settled(cluster("c", ""))

		w.apply(cluster("c", "masterCount: 5, nodeCount: 4")).says("nodeCount: 2 → 4")
		w.holds(w.magnum("clusters/c"), `{"status": "UPDATE_COMPLETE", "master_count": 5, "node_count": 4}`)
		w.quiet(3, cluster("c", "nodeCount: 0"), "apply --yes").says("removes nodes of c", "--allow-delete")
		w.run(0, cluster("c", "nodeCount: 0"), "apply --yes --allow-delete")
		w.holds(w.magnum("clusters/c"), `{"status": "UPDATE_COMPLETE", "node_count": 0}`)

		// One run makes a template, upgrades to it, resizes, and deletes the old one.
		next := template("u", "labels: {kube_tag: v1.34.0}") + doc(api.KindMagnumCluster, "c", "clusterTemplateID: u, nodeCount: 1")
		w.apply(template("t", "state: absent")+next).says("drains", "upgrade to the template u")
		w.holds(w.magnum("clusters/c"), `{"status": "UPDATE_COMPLETE", "node_count": 1, "coe_version": "v1.34.0"}`)
		w.has(api.KindMagnumTemplate, "u:private")
		w.run(0, next, "status").says("v1.34.0", "Healthy.")

		w.run(0, next, "destroy --yes")
		w.has(api.KindMagnumCluster)
		w.has(api.KindMagnumTemplate)
	})
}

func TestFixedFieldsOfAClusterAreRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(template("t", "flavorID: m1.small, labels: {a: b}") + cluster("c", ""))
		w.refuses(cluster("c", "nodeCount: 9, flavorID: m1.large, masterFlavorID: m1.large, keypair: k, discoveryURL: u, isFloatingIPEnabled: false, labels: {a: c}"),
			"flavorID: is fixed at creation: c has m1.small, not m1.large", "masterFlavorID:", "keypair:", "discoveryURL:", "isFloatingIPEnabled:", `labels["a"]:`)
		w.refuses(cluster("d", "masterCount: 3"), "needs a balancer")
		w.refuses(doc(api.KindMagnumCluster, "d", "clusterTemplateID: tt"), `there is no Magnum template "tt"`)
		w.refuses(template("t", "state: absent")+cluster("c", ""), "is to be deleted")
	})
}

func TestNodeCountIsThatOfTheDefaultGroup(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(template("t", "") + cluster("c", "nodeCount: 2"))
		w.call("sandbox", login.Magnum, http.MethodPost, "clusters/c/nodegroups", `{"name": "gpu", "node_count": 5}`)
		w.settled(cluster("c", "nodeCount: 2"))
		w.apply(cluster("c", "nodeCount: 3"))
		w.holds(w.magnum("clusters/c"), `{"node_count": 8}`)
	})
}

func TestAFailedOperationGivesMagnumsReason(t *testing.T) {
	inWorld(t, func(w *world) {
		w.sim.FailMagnumCluster("c", "Quota exceeded for cores")
		w.run(1, template("t", "")+cluster("c", ""), "apply --yes").says("CREATE_FAILED: Quota exceeded for cores")
		w.quiet(1, cluster("c", ""), "apply --yes").says("c is CREATE_FAILED: Quota exceeded for cores")
		w.run(1, cluster("c", ""), "status").says("Quota exceeded for cores")
		w.run(1, cluster("c", ""), "kubeconfig").says("has no address yet")

		w.sim.FailMagnumCluster("c", "a port is in use")
		w.run(1, cluster("c", ""), "destroy --yes").says("DELETE_FAILED: a port is in use")
		w.refuses(cluster("c", ""), "is being deleted")
		// The status that the last try left must not end the next.
		w.run(0, cluster("c", ""), "destroy --yes")

		w.apply(cluster("c", ""))
		w.sim.FailMagnumCluster("c", "No valid host")
		w.run(1, cluster("c", "nodeCount: 5"), "apply --yes").says("UPDATE_FAILED: No valid host")
		w.quiet(1, cluster("c", "nodeCount: 5"), "apply --yes").says("UPDATE_FAILED: No valid host")
		w.run(0, cluster("c", "nodeCount: 2"), "apply --yes --allow-delete").says("UPDATE_COMPLETE")
	})
}

func TestWaitsEndAndAreTakenUpAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(template("t", ""))
		started := time.Now()
		w.run(1, cluster("c", "timeout: 30"), "apply --yes").says("gave up after 30s", "CREATE_IN_PROGRESS")
		if waited := time.Since(started); waited > time.Minute { // The clock is synctest's.
			t.Errorf("it waited %s", waited)
		}
		w.run(1, cluster("c", ""), "status").says("c is CREATE_IN_PROGRESS")
		w.quiet(0, cluster("c", ""), "apply --yes").says("CREATE_COMPLETE")

		// A run that does not wait is followed at once by one with a change, which Magnum would drop during the creation.
		w.apply(cluster("d", "wait: false")).says("CREATE_IN_PROGRESS")
		w.apply(cluster("d", "nodeCount: 2"))
		w.holds(w.magnum("clusters/d"), `{"status": "UPDATE_COMPLETE", "node_count": 2}`)
		w.has(api.KindMagnumCluster, "c:CREATE_COMPLETE", "d:UPDATE_COMPLETE")
	})
}

func TestAWaitOutlivesItsTokenAndBadAnswers(t *testing.T) {
	inWorld(t, func(w *world) {
		polls := 0
		w.sim.Inject(func(c cloudsim.Call) cloudsim.Fault {
			if c.Method == http.MethodGet && c.Service == cloudsim.Magnum {
				if polls++; polls%7 == 0 {
					w.sim.ExpireTokens()
				} else if polls%5 == 0 {
					return cloudsim.Fault{Status: http.StatusBadGateway}
				}
			}
			return cloudsim.Fault{}
		})
		w.apply(template("t", "") + cluster("c", "")).says("CREATE_COMPLETE")
	})
}

func TestKubeconfigOfAMagnumCluster(t *testing.T) {
	inWorld(t, func(w *world) {
		path := filepath.Join(w.dir, "kubeconfig")
		w.quiet(2, template("t", ""), "apply --yes --kubeconfig "+path).says("no MagnumCluster")
		w.run(0, template("t", "")+cluster("c", ""), "apply --yes --kubeconfig "+path)
		written, err := clientcmd.LoadFromFile(path)
		w.check(err)

		both := cluster("c", "") + cluster("d", "")
		w.run(2, both, "kubeconfig").says("pick one with --cluster")
		w.run(2, both, "kubeconfig --cluster c --ttl 1h").says("--ttl is for a Cluster")
		printed, err := clientcmd.Load([]byte(w.run(0, both, "kubeconfig --cluster c").stdout))
		w.check(err)
		w.check(clientcmd.Validate(*written))

		context := printed.Contexts[printed.CurrentContext]
		server, user := printed.Clusters[context.Cluster], printed.AuthInfos[context.AuthInfo]
		pair, err := tls.X509KeyPair(user.ClientCertificateData, user.ClientKeyData)
		w.check(err)
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(server.CertificateAuthorityData)
		_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
		w.check(err)
		if server.Server != w.magnum("clusters/c")["api_address"] || !slices.Equal(pair.Leaf.Subject.Organization, []string{"system:masters"}) {
			t.Errorf("it is for %s, as %s", server.Server, pair.Leaf.Subject)
		}
	})
}
