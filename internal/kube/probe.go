package kube

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kubestead/internal/artifacts"
	"kubestead/internal/engine"
	"kubestead/internal/kubeclient"
)

const (
	probeTime      = 5 * time.Minute
	probeName      = "kubestead-probe"
	probePath      = systemPath + "/pods/" + probeName
	probeContainer = "probe"
	probeSuccess   = "reached kube-dns by name"
)

// probeScript succeeds once a name resolves through cluster DNS and the Service
// behind it answers. CoreDNS's metrics are a page that every cluster has. The
// tries overlap, since one that comes too early hangs until its time is up.
const probeScript = `trap 'exit 0' USR1
while true; do
	timeout 2 wget -q -O /dev/null http://kube-dns.kube-system.svc.cluster.local.:9153/metrics && echo ` + probeSuccess + ` && kill -USR1 $$ &
	sleep 0.2
done`

// probeCommand doubles each $, since the kubelet makes one of two.
var probeCommand = []string{"sh", "-c", strings.ReplaceAll(probeScript, "$", "$$")}

// probe runs a pod until it has succeeded. One that fails is left for the user to look at.
func (p *planner) probe(ctx context.Context, c *kubeclient.Client) error {
	if err := c.Delete(ctx, probePath); err != nil {
		return err
	}
	pod := toYAML(corev1.Pod{
		APIVersion: "v1", Kind: "Pod",
		Name: probeName, Namespace: systemNamespace,
		Spec: corev1.PodSpec{
			RestartPolicy:                corev1.RestartPolicyOnFailure,
			ActiveDeadlineSeconds:        new(int64(2 * probeTime.Seconds())),
			AutomountServiceAccountToken: new(false),
			Tolerations:                  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			SecurityContext:              &corev1.PodSecurityContext{RunAsUser: new(int64(65534))},
			Containers:                   []corev1.Container{{Name: probeContainer, Image: p.image(artifacts.Busybox).Ref, Command: probeCommand}},
		},
	})
	err := engine.Await(ctx, probeTime, func(ctx context.Context) error {
		found, err := c.Find[corev1.Pod](ctx, probePath)
		switch {
		case err != nil:
			return err
		case found == nil:
			// It is refused until the controller manager has made the namespace's service account.
			return cmp.Or(engine.Passing(c.Apply(ctx, probePath, []byte(pod))), engine.NotYet("the pod is starting"))
		case hasLoggedSuccess(ctx, c, found):
			return nil
		case len(found.Status.ContainerStatuses) == 0:
			return engine.NotYet("the pod is starting")
		}
		switch state := found.Status.ContainerStatuses[0].State; {
		case state.Waiting != nil:
			return engine.NotYet("the pod is starting: %s", strings.TrimSpace(state.Waiting.Reason+" "+state.Waiting.Message))
		case state.Terminated == nil || state.Terminated.ExitCode != 0:
			return engine.NotYet("the pod on %s gets no answer from the Service kube-dns", found.Spec.NodeName)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("%w\n  See `kubectl -n %s describe pod %s`", err, systemNamespace, probeName)
	}
	return c.Delete(ctx, probePath)
}

// hasLoggedSuccess reads the pod's log file through its kubelet, which looks at its containers only once a second
// and until then gives neither a status nor `kubectl logs`. Where the file cannot be had, the status tells.
func hasLoggedSuccess(ctx context.Context, c *kubeclient.Client, pod *corev1.Pod) bool {
	if pod.Spec.NodeName == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	log, err := c.Text(ctx, fmt.Sprintf("/api/v1/nodes/%s/proxy/logs/pods/%s_%s_%s/%s/0.log", pod.Spec.NodeName, pod.Namespace, pod.Name, pod.UID, probeContainer))
	return err == nil && strings.Contains(log, probeSuccess)
}
