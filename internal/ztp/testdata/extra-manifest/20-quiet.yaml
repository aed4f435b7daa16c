apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 20-quiet
  labels: {machineconfiguration.openshift.io/role: master}
spec:
  kernelArguments: [loglevel=3]
  config:
    ignition: {version: 3.2.0}
    systemd:
      units:
        - {name: motd.service, enabled: false}
