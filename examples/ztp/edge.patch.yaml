# What a SiteConfig cannot say, for building the cluster without a hub.
spec:
  ssh: {user: debian}
