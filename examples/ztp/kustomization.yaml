generators:
  - edge.yaml
