# What an install-config cannot say.
spec:
  openstack:
    image: debian-12-kube
