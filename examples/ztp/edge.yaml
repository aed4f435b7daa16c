# Three nodes behind a balancer of your own, at api.edge.example.com.
apiVersion: ran.openshift.io/v2
kind: SiteConfig
metadata:
  name: edge
spec:
  baseDomain: example.com
  pullSecretRef: {name: pull-secret}
  clusterImageSetNameRef: openshift-4.18
  clusters:
    - clusterName: edge
      installConfigOverrides: '{"networking": {"userManagedNetworking": true}}'
      machineNetwork: [{cidr: 192.0.2.0/24}]
      clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]
      serviceNetwork: [172.30.0.0/16]
      extraManifests:
        searchPaths: [] # none, on purpose
      nodes:
        - hostName: edge-1.example.com
          bmcAddress: redfish-virtualmedia://198.51.100.1/redfish/v1/Systems/1
          bmcCredentialsName: {name: edge-1-bmc}
          bootMACAddress: "00:00:5e:00:53:01"
        - hostName: edge-2.example.com
          bmcAddress: redfish-virtualmedia://198.51.100.2/redfish/v1/Systems/1
          bmcCredentialsName: {name: edge-2-bmc}
          bootMACAddress: "00:00:5e:00:53:02"
        - hostName: edge-3.example.com
          bmcAddress: redfish-virtualmedia://198.51.100.3/redfish/v1/Systems/1
          bmcCredentialsName: {name: edge-3-bmc}
          bootMACAddress: "00:00:5e:00:53:03"
