package kube

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"kubestead/internal/engine"
	"kubestead/internal/host"
	"kubestead/internal/kubeclient"
)

// apiServerStartTime is kubeadm's own patience.
const apiServerStartTime = 4 * time.Minute

// awaitStaticPods waits until the node's own API server is ready, and each of
// the replaced pods runs as its manifest now says.
func (p *planner) awaitStaticPods(ctx context.Context, l *Link, replaced ...string) error {
	client, err := l.LocalAPI(p.authority.Get(), p.spec.API.BackendPort)
	if err != nil {
		return err
	}
	manifests := make([]corev1.Pod, len(replaced))
	for i, name := range replaced {
		text, err := l.Host.Run(ctx, host.Command("cat", manifestDir+"/"+name+".yaml"))
		if err != nil {
			return err
		}
		if err := yaml.Unmarshal([]byte(text), &manifests[i]); err != nil {
			return err
		}
	}
	err = engine.Await(ctx, apiServerStartTime, func(ctx context.Context) error {
		for _, manifest := range manifests {
			if err := runsAsWritten(ctx, client, l.Machine.Name, manifest); err != nil {
				return err
			}
		}
		return client.Ready(ctx)
	})
	return l.explain(ctx, err, podLog("etcd")+"; "+podLog("kube-apiserver"))
}

// runsAsWritten relies on the kubelet, which mirrors a changed static pod only
// after the old one has stopped.
func runsAsWritten(ctx context.Context, c *kubeclient.Client, node string, written corev1.Pod) error {
	pod, err := c.Find[corev1.Pod](ctx, systemPath+"/pods/"+written.Name+"-"+node)
	if err != nil {
		return err
	}
	describe := func(pod *corev1.Pod) string {
		c := pod.Spec.Containers[0]
		return digest([]any{c.Image, c.Command, c.Env})
	}
	if pod == nil || describe(pod) != describe(&written) {
		return engine.NotYet("the old %s is still stopping", written.Name)
	}
	// etcd and the API server speak for themselves, through /readyz.
	if written.Name != "etcd" && written.Name != "kube-apiserver" && (len(pod.Status.ContainerStatuses) == 0 || pod.Status.ContainerStatuses[0].State.Running == nil) {
		return engine.NotYet("%s has not started", written.Name)
	}
	return nil
}

// staticPods is shell code that defines three functions. `pids NAME...` prints the processes of the node's static pods
// of those names. `await_exit PID...` gives them time to end, and then kills them. `end_pods NAME...` ends each in turn.
const staticPods = controllersLease + `
pids() {
	for name; do
		for id in $(ctr -n k8s.io containers ls -q "labels.\"io.kubernetes.container.name\"==$name,labels.\"io.kubernetes.pod.namespace\"==kube-system"); do
			ctr -n k8s.io tasks ls | awk -v id="$id" '$1 == id && $3 == "RUNNING" { print $2 }'
		done
	done
}
await_exit() {
	waited=0
	for pid; do
		while [ -e "/proc/$pid" ]; do
			[ "$((waited += 1))" -lt 150 ] || kill -9 "$pid" 2>/dev/null || true
			sleep 0.1
		done
	done
}
end_pods() {
	for ending; do
		running=$(pids "$ending")
		held=
		if [ -n "$running" ]; then
			[ "$ending" != kube-controller-manager ] || held=$(own_lease) || true
			kill $running 2>/dev/null || true
		fi
		await_exit $running
		[ -z "$held" ] || free_lease "$held" || true
		[ "$ending" != kube-apiserver ] || ` + yieldVIP + `
	done
}`

// allStaticPods are in the order in which they stop: each needs the ones after it.
const allStaticPods = "kube-scheduler kube-controller-manager kube-apiserver etcd"

// haltControlPlane is shell code that ends all of those, until the kubelet is started again.
const haltControlPlane = staticPods + `
systemctl stop kubelet.service
end_pods ` + allStaticPods

// stopStaticPods is a script that ends some of the control plane's pods for good, in order.
func stopStaticPods(names ...string) *host.Script {
	return new(host.Script).Shell(staticPods).Shell(`for pod in ` + host.Quote(names...) + `; do rm -f "` + manifestDir + `/$pod.yaml"; end_pods "$pod"; done`)
}

// replacing wraps a script that rewrites manifests, and ends those pods in order if any has changed. It does so behind
// the kubelet's back: one that finds the old pod still there leaves the new one for 10 to 15 s.
func replacing(rewrite *host.Script, names ...string) *host.Script {
	pods := host.Quote(names...)
	return new(host.Script).Shell(staticPods).Shell(`manifests() { for pod in ` + pods + `; do cat "` + manifestDir + `/$pod.yaml" 2>/dev/null || true; done; }
before=$(manifests)
if systemctl -q is-active kubelet.service; then
	trap 'systemctl start kubelet.service' EXIT
	systemctl stop kubelet.service
fi`).Shell(rewrite.String()).Shell(`[ "$(manifests)" = "$before" ] || end_pods ` + pods)
}
