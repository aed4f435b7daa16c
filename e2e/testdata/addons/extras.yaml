# In the worst order: each object needs a later one.
apiVersion: e2e.test/v1
kind: Note
metadata: {name: first, namespace: notes}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: notes.e2e.test}
spec:
  group: e2e.test
  scope: Namespaced
  names: {kind: Note, plural: notes}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: v1
kind: Namespace
metadata: {name: notes}
