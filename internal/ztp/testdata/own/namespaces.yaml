kind: Namespace
metadata: {name: first}
---
kind: Namespace
metadata: {name: second}
