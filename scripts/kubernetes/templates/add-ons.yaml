# A volume of this class stays on the node of its first pod.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
provisioner: cluster.test/folders
volumeBindingMode: WaitForFirstConsumer
---
# A volume of this class follows its pod to any node, as a cloud's disk does within its zone.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: movable
provisioner: cluster.test/folders
volumeBindingMode: WaitForFirstConsumer
---
# CoreDNS runs beside the API server and not in a pod, so its Service has no selector.
apiVersion: v1
kind: Service
metadata:
  name: kube-dns
  namespace: kube-system
spec:
  clusterIP: "@DNS_SERVICE@"
  ports:
    - { name: dns, protocol: UDP, port: 53 }
    - { name: dns-tcp, protocol: TCP, port: 53 }
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: kube-dns
  namespace: kube-system
  labels:
    kubernetes.io/service-name: kube-dns
addressType: IPv4
endpoints:
  - addresses: ["@API@"]
ports:
  - { name: dns, protocol: UDP, port: 53 }
  - { name: dns-tcp, protocol: TCP, port: 53 }
