apiVersion: v1
kind: Namespace
metadata:
  name: "@NAMESPACE@"
  labels:
    pod-security.kubernetes.io/enforce: baseline
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: developer
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sandbox }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: User, name: developer }
