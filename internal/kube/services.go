package kube

import (
	"context"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"kubestead/internal/kubeclient"
)

const keepAddressAnnotation = "loadbalancer.openstack.org/keep-floatingip"

// AddressesToKeep are those of the Services that ask the cloud controller never to delete their floating IPs.
func AddressesToKeep(ctx context.Context, c *kubeclient.Client) (addresses []netip.Addr, _ error) {
	list, err := c.Get[corev1.ServiceList](ctx, "/api/v1/services")
	for _, service := range list.Items {
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			if address, err := netip.ParseAddr(ingress.IP); err == nil && service.Annotations[keepAddressAnnotation] == "true" {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses, err
}
