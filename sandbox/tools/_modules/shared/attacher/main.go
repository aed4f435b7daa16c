// Command attacher stands in for kubernetes-csi's external-attacher, which the module proxy that
// the `packages` source is tested with does not serve. It takes the same flags and rights, and does the
// same job in the plainest way: for each VolumeAttachment, it asks the CSI plugin to attach or detach.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

const (
	// The real attacher's marks. The annotation lets a volume be detached after its Node has gone.
	finalizer      = "external-attacher/cinder-csi-openstack-org"
	nodeAnnotation = "csi.alpha.kubernetes.io/node-id"
	retryTime      = 2 * time.Second
)

var (
	address = flag.String("csi-address", "", "the plugin's socket")
	timeout = flag.Duration("timeout", 15*time.Second, "how long one attachment may take")
	fsType  = flag.String("default-fstype", "", "the file system of a volume that names none")
	_       = flag.Bool("leader-election", false, "ignored")
)

type attacher struct {
	cluster kubernetes.Interface
	plugin  csi.ControllerClient
}

func main() {
	flag.Parse()
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	socket, err := grpc.NewClient("unix://"+*address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	a := attacher{kubernetes.NewForConfigOrDie(config), csi.NewControllerClient(socket)}
	handle := func(object any) {
		attachment := object.(*storagev1.VolumeAttachment)
		ctx, cancel := context.WithTimeout(context.Background(), *timeout)
		defer cancel()
		if err := a.settle(ctx, attachment); err != nil {
			log.Printf("%s: %v", attachment.Name, err)
		}
	}
	informer := informers.NewSharedInformerFactory(a.cluster, retryTime).Storage().V1().VolumeAttachments().Informer()
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: handle, UpdateFunc: func(_, now any) { handle(now) }}); err != nil {
		log.Fatal(err)
	}
	informer.RunWithContext(context.Background())
}

func (a attacher) settle(ctx context.Context, attachment *storagev1.VolumeAttachment) error {
	leaving, node := attachment.DeletionTimestamp != nil, attachment.Annotations[nodeAnnotation]
	switch {
	case attachment.Status.Attached && !leaving:
		return nil
	case node == "": // the change brings it back here
		return a.claim(ctx, attachment)
	}
	volume, err := a.cluster.CoreV1().PersistentVolumes().Get(ctx, *attachment.Spec.Source.PersistentVolumeName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	id := volume.Spec.CSI.VolumeHandle
	if leaving {
		if _, err := a.plugin.ControllerUnpublishVolume(ctx, &csi.ControllerUnpublishVolumeRequest{VolumeId: id, NodeId: node}); err != nil {
			return err
		}
		return a.patch(ctx, attachment, fields{"metadata": fields{"finalizers": nil}})
	}
	published, err := a.plugin.ControllerPublishVolume(ctx, &csi.ControllerPublishVolumeRequest{VolumeId: id, NodeId: node, VolumeCapability: &csi.VolumeCapability{
		AccessType: &csi.VolumeCapability_Mount{Mount: &csi.VolumeCapability_MountVolume{FsType: *fsType}},
		AccessMode: &csi.VolumeCapability_AccessMode{Mode: csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER},
	}})
	if err != nil {
		return err
	}
	return a.patch(ctx, attachment, fields{"status": fields{"attached": true, "attachmentMetadata": published.PublishContext}}, "status")
}

// claim notes the plugin's name for the node, and keeps the attachment from being deleted before it is undone.
func (a attacher) claim(ctx context.Context, attachment *storagev1.VolumeAttachment) error {
	node, err := a.cluster.StorageV1().CSINodes().Get(ctx, attachment.Spec.NodeName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, driver := range node.Spec.Drivers {
		if driver.Name == attachment.Spec.Attacher {
			return a.patch(ctx, attachment, fields{"metadata": fields{"finalizers": []string{finalizer}, "annotations": fields{nodeAnnotation: driver.NodeID}}})
		}
	}
	return fmt.Errorf("%s has no driver %s", node.Name, attachment.Spec.Attacher)
}

type fields = map[string]any

func (a attacher) patch(ctx context.Context, attachment *storagev1.VolumeAttachment, patch fields, subresource ...string) error {
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = a.cluster.StorageV1().VolumeAttachments().Patch(ctx, attachment.Name, types.MergePatchType, body, metav1.PatchOptions{}, subresource...)
	return err
}
