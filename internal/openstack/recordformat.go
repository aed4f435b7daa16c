package openstack

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"kubestead/internal/facts"
)

// The record is key=value tags on the nodes' security group. Neutron replaces
// all tags of an object in one transaction, and older releases end a tag at 60 characters.
const (
	formatKey    = "kubestead.record"
	recordFormat = "1"
	longestTag   = 60
)

var errNoRecord = errors.New("the cluster has no record")

// recordFields is the format. A zero value has no tag, and a list has one for each item: pods.0, pods.1.
func recordFields(r *facts.Record) map[string]field {
	return map[string]field{
		"uid": text(&r.UID), "ca": text(&r.CA), "founders": list(&r.Founders, strconv.Atoi), "served": scalar(&r.Served, strconv.ParseBool),

		"kubernetes": text(&r.Components.Kubernetes), "etcd": text(&r.Components.Etcd), "coredns": text(&r.Components.CoreDNS),
		"pause": text(&r.Components.Pause), "containerd": text(&r.Components.Containerd), "runc": text(&r.Components.Runc),
		"cni-plugins": text(&r.Components.CNIPlugins), "flannel": text(&r.Components.Flannel), "busybox": text(&r.Components.Busybox),
		"cloud-controller": text(&r.Components.CloudProvider), "csi-provisioner": text(&r.Components.CSIProvisioner),
		"csi-attacher": text(&r.Components.CSIAttacher), "csi-resizer": text(&r.Components.CSIResizer), "csi-registrar": text(&r.Components.CSIRegistrar),
		"kube-router": text(&r.Components.KubeRouter), "metallb": text(&r.Components.MetalLB), "traefik": text(&r.Components.Traefik),

		"machines": list(&r.Fixed.Machines, netip.ParsePrefix), "pods": list(&r.Fixed.Pods, netip.ParsePrefix),
		"services": list(&r.Fixed.Services, netip.ParsePrefix), "node-prefix": scalar(&r.Fixed.NodePrefix, strconv.Atoi),
		"plugin": text(&r.Fixed.Plugin), "load-balancer": text(&r.Fixed.LoadBalancer),
		"port": scalar(&r.Fixed.Port, strconv.Atoi), "backend-port": scalar(&r.Fixed.BackendPort, strconv.Atoi),
		"cloud-provider": text(&r.Fixed.CloudProvider), "service-load-balancer": text(&r.Fixed.ServiceLoadBalancer),
		"ssh-user": text(&r.Fixed.SSHUser),
	}
}

func encodeRecord(r facts.Record) ([]string, error) {
	values := map[string]string{formatKey: recordFormat}
	for key, f := range recordFields(&r) {
		f.write(key, values)
	}
	var tags []string
	for key, value := range values {
		tag := key + "=" + value
		if len(tag) > longestTag {
			return nil, fmt.Errorf("cannot record %s: it is longer than a tag's %d characters", tag, longestTag)
		}
		tags = append(tags, tag)
	}
	slices.Sort(tags)
	return tags, nil
}

func decodeRecord(tags []string) (facts.Record, error) {
	values := map[string]string{}
	for _, tag := range tags {
		key, value, _ := strings.Cut(tag, "=")
		values[key] = value
	}
	switch format := values[formatKey]; format {
	case recordFormat:
	case "":
		return facts.Record{}, errNoRecord
	default:
		return facts.Record{}, fmt.Errorf("the cluster's record has format %s, and this release reads format %s; use a newer kubestead", format, recordFormat)
	}
	var r facts.Record
	for key, f := range recordFields(&r) {
		if err := f.read(key, values); err != nil {
			return facts.Record{}, fmt.Errorf("the tag %q of the cluster's record is damaged: %w", key, err)
		}
	}
	return r, nil
}

// field moves one part of a record to and from the tags' values.
type field struct {
	write func(key string, values map[string]string)
	read  func(key string, values map[string]string) error
}

func text[T ~string](p *T) field {
	return scalar(p, func(s string) (T, error) { return T(s), nil })
}

func scalar[T comparable](p *T, parse func(string) (T, error)) field {
	return field{
		write: func(key string, values map[string]string) {
			if *p != *new(T) {
				values[key] = fmt.Sprint(*p)
			}
		},
		read: func(key string, values map[string]string) (err error) {
			if value, ok := values[key]; ok {
				*p, err = parse(value)
			}
			return err
		},
	}
}

func list[T any](p *[]T, parse func(string) (T, error)) field {
	itemKey := func(key string, i int) string { return key + "." + strconv.Itoa(i) }
	return field{
		write: func(key string, values map[string]string) {
			for i, item := range *p {
				values[itemKey(key, i)] = fmt.Sprint(item)
			}
		},
		read: func(key string, values map[string]string) error {
			for i := 0; values[itemKey(key, i)] != ""; i++ {
				item, err := parse(values[itemKey(key, i)])
				if err != nil {
					return err
				}
				*p = append(*p, item)
			}
			return nil
		},
	}
}
