# Every field that the importer uses, in today's spelling. Values with SECRET must never be printed in a note.
apiVersion: v1
baseDomain: example.com.
metadata: {name: full}
controlPlane:
  name: master
  replicas: 5
  platform:
    openstack:
      type: large
      zones: [a, b]
      serverGroupPolicy: anti-affinity
      additionalNetworkIDs: []
      rootVolume: {size: 200, zones: [va, vb]}
compute:
  - name: worker
    replicas: 4
    platform:
      openstack:
        zones: []
        additionalSecurityGroupIDs: [own-group]
networking:
  networkType: OpenShiftSDN
  machineNetwork: [{cidr: 10.20.0.0/24}, {cidr: "fd20::/64"}]
  clusterNetwork: [{cidr: 10.32.0.0/16, hostPrefix: 25}, {cidr: "fd32::/48", hostPrefix: 64}]
  serviceNetwork: [10.33.0.0/16, "fd33::/112"]
platform:
  openstack:
    cloud: mine
    externalNetwork: public
    clusterOSImage: debian
    apiFloatingIP: 203.0.113.5
    ingressFloatingIP: 203.0.113.7
    apiVIPs: [10.20.0.15, "fd20::15"]
    ingressVIPs: [10.20.0.17, "fd20::17"]
    loadBalancer: {type: OpenShiftManagedDefault}
    controlPlanePort:
      fixedIPs: [{subnet: {name: six}}, {subnet: {id: four}}]
    defaultMachinePlatform:
      type: small
      zones: [c]
      additionalNetworkIDs: [storage]
      additionalSecurityGroupIDs: [shared-group]
      rootVolume: {size: 50, types: [ssd]}
proxy:
  httpProxy: http://ann:SECRET@proxy.example.com:3128
  httpsProxy: http://proxy.example.com:3129
  noProxy: .example.com,10.9.0.0/16
imageDigestSources:
  - source: docker.io
    mirrors: ["mirror.example.com:5000/hub"]
  - source: quay.io/team/app
    mirrors: [mirror.example.com/team/app, mirror.example.com/renamed]
fips: false
publish: External
pullSecret: '{"auths": {"example.com": {"auth": "SECRET"}}}'
sshKey: |
  ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB ann
  ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEC bob
