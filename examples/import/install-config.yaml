# A file for OpenShift's installer, with the sandbox's names. It names no image, so it takes a patch:
#   kubestead apply -f install-config.yaml --patch install-config.patch.yaml
apiVersion: v1
baseDomain: example.com
metadata:
  name: shift
controlPlane:
  name: master
  replicas: 3
  platform:
    openstack:
      zones: [az1, az2, az3]
compute:
  - name: worker
    replicas: 2
networking:
  networkType: OVNKubernetes
  machineNetwork:
    - cidr: 10.20.0.0/24
platform:
  openstack:
    externalNetwork: public
    defaultMachinePlatform:
      type: m1.xlarge
pullSecret: '{"auths": {}}'
