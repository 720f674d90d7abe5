apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://@DIR@/containerd.sock
volumePluginDir: "@DIR@/flex"
tlsCertFile: "@PKI@/@NODE@.crt"
tlsPrivateKeyFile: "@PKI@/@NODE@.key"
authentication:
  x509:
    clientCAFile: "@PKI@/ca.crt"
clusterDomain: cluster.local
clusterDNS: ["@DNS_SERVICE@"]
# The kernel's settings and the swap are the machine's.
protectKernelDefaults: true
failSwapOn: false
oomScoreAdj: 0
# So is the disk. However full it is, no pod is evicted and no image is removed.
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 100Mi
