# A comment, which is dropped.
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 10-motd
  labels: {machineconfiguration.openshift.io/role: master}
spec:
  kernelArguments: [quiet]
  config:
    ignition: {version: 2.2.0}
    storage:
      files:
        - {path: /etc/motd, filesystem: root, mode: 0644, contents: {source: "data:,hello", verification: {}}}
    systemd:
      units:
        - {name: motd.service, enable: true, contents: "[Service]\nExecStart=/bin/true\n"}
