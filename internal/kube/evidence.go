package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kubestead/internal/host"
	"kubestead/internal/kubeclient"
)

// evidenceQuestions read no file that holds a key or a login, no process's arguments, and no log of a user's pod.
func evidenceQuestions() host.Questions {
	questions := host.Questions{
		"system":   `grep PRETTY_NAME /etc/os-release; uname -srm; date -u; uptime; free -m; df -h / /var/lib; stat -fc 'cgroups: %T' /sys/fs/cgroup`,
		"programs": `kubelet --version; containerd --version; runc --version | head -n 1; iptables --version`,
		"network":  `ip -br address | grep -v '^veth'; ip route; ip -6 route | grep -v '^fe80'; grep '^[^#]' /etc/resolv.conf; ss -Hltn`,
		// A stamp's digest is left out, since a password could be guessed from it.
		"parts":      `(cd ` + stampDir + ` && ls && grep -Hx ` + interrupted + ` *)`,
		"units":      `for u in ` + host.Quote(watchedUnits...) + `; do echo "$u: $(systemctl is-active "$u")"; done; systemctl --failed --no-legend --plain`,
		"kernel":     `journalctl -q -k -p warning -n 40 -o short-iso`,
		"cloud-init": `cloud-init status --long`,
		"pod logs": `for dir in /var/log/pods/kube-system_*/*; do
	case ${dir#*_} in
	etcd-* | kube-apiserver-* | kube-controller-manager-* | kube-scheduler-* | kube-proxy-* | coredns-*) ;;
	flannel-* | network-policy-* | cloud-controller-* | cinder-csi-*) ;;
	*) continue ;;
	esac
	for log in $(ls -t "$dir"/*.log | head -n 2); do echo "--- $log"; tail -n 60 "$log" | cut -c-500; done
done`,
	}
	for _, unit := range watchedUnits {
		questions["journal of "+unit] = `journalctl -q -n 200 -o short-iso -u ` + unit + ` | cut -c-500`
	}
	return questions
}

// Evidence is what a node can tell about a fault, by topic. It has not been redacted.
func (l *Link) Evidence(ctx context.Context) (map[string]string, error) {
	return l.Host.Ask(ctx, evidenceQuestions())
}

// Evidence is what the API can tell: of the Nodes, and of kube-system's pods and warnings.
func (s *State) Evidence(ctx context.Context, c *kubeclient.Client) (map[string]string, error) {
	evidence := map[string]string{"nodes": aligned(s.describeNodes())}
	pods, err := c.Get[corev1.PodList](ctx, systemPath+"/pods")
	if err != nil {
		return evidence, err
	}
	var rows []string
	for _, pod := range pods.Items {
		rows = append(rows, describePod(pod))
	}
	evidence["pods of kube-system"] = aligned(rows)

	events, err := c.Get[corev1.EventList](ctx, systemPath+"/events?fieldSelector=type%3DWarning&limit=300")
	rows = nil
	for _, e := range events.Items {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s", e.CreationTimestamp.UTC().Format(time.RFC3339), e.InvolvedObject.Name, e.Reason, e.Message))
	}
	slices.Sort(rows)
	evidence["warnings of kube-system"] = aligned(rows)
	return evidence, err
}

func (s *State) describeNodes() (rows []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Nodes)) {
		node := s.Nodes[name]
		var marks []string
		for _, c := range node.Status.Conditions {
			if c.Status != corev1.ConditionFalse || c.Type == corev1.NodeReady {
				marks = append(marks, fmt.Sprintf("%s=%s", c.Type, c.Status))
			}
		}
		for _, taint := range node.Spec.Taints {
			marks = append(marks, taint.ToString())
		}
		info := node.Status.NodeInfo
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%s", name, info.KubeletVersion, info.ContainerRuntimeVersion, node.Spec.PodCIDRs, strings.Join(marks, " ")))
	}
	return rows
}

func describePod(pod corev1.Pod) string {
	ready, restarts, why := 0, int32(0), ""
	for _, c := range pod.Status.ContainerStatuses {
		if restarts += c.RestartCount; c.Ready {
			ready++
		}
		if c.State.Waiting != nil {
			why = c.State.Waiting.Reason
		}
	}
	return fmt.Sprintf("%s\t%s\t%s\t%d/%d ready\t%d restarts\t%s", pod.Name, pod.Spec.NodeName, pod.Status.Phase, ready, len(pod.Spec.Containers), restarts, why)
}

func aligned(rows []string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(rows, "\n"))
	_ = w.Flush() // a Builder does not fail
	return text.String()
}
