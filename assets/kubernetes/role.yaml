# All that sandbox needs of a cluster, in one namespace:
#   kubectl -n NAMESPACE apply -f role.yaml
#   kubectl -n NAMESPACE create rolebinding sandbox --role sandbox --group YOUR-TEAM
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: sandbox
rules:
  # It creates a bare pod only to read a stopped member's volume, and for the doctor.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, create, delete, deletecollection]
  # These are for you: its messages recommend `kubectl describe` and `kubectl logs`.
  - apiGroups: [""]
    resources: [pods, pods/log, persistentvolumeclaims]
    verbs: [get]
  # A WebSocket needs `get`, and from Kubernetes 1.35 on also `create`.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, create, patch, deletecollection]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, create, deletecollection]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, update, deletecollection]
  # It never reads a Secret.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, update, deletecollection]
  # Events say why a pod does not start.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [list, create, deletecollection]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, create, deletecollection]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, create, update, deletecollection]
