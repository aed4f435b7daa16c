apiVersion: ran.openshift.io/v1
kind: SiteConfig
metadata:
  name: harbour
spec:
  baseDomain: example.net
  pullSecretRef: {name: registry-login}
  clusterImageSetNameRef: release-4.18
  sshPublicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f
  #site
  clusters:
    - clusterName: quay
      clusterLabels: {region: north, shared: true}
      clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]
      machineNetwork: [{cidr: 192.0.2.0/24}]
      serviceNetwork: [172.30.0.0/16]
      #cluster
      nodes:
        - hostName: crane-1
          bmcAddress: redfish-virtualmedia://198.51.100.1/redfish/v1/Systems/1
          bmcCredentialsName: {name: crane-1-login}
          bootMACAddress: 00:00:5e:00:53:01
          #node
          nodeNetwork:
            interfaces:
              - {name: eth0, macAddress: "00:00:5e:00:53:01"}
            config:
              interfaces:
                - name: eth0
                  type: ethernet
                  ipv4:
                    enabled: true
                    address:
                      - {ip: 192.0.2.11, prefix-length: 24}
        #nodes
