# Three control planes and two workers. The names are the sandbox's;
# `kubestead init` writes a file like this for your own cloud.
apiVersion: kubestead/v1
kind: Cluster
metadata:
  name: demo
spec:
  openstack:
    image: debian-12-kube # any plain cloud image does too, such as debian-12
    externalNetwork: public
  api:
    loadBalancer: vip # keepalived on the control plane; leave this out to use Octavia
  controlPlane:
    count: 3
    flavor: m1.xlarge
    zones: [az1, az2, az3]
  pools:
    - name: workers
      count: 2
      flavor: m1.xlarge
