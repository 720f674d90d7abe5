apiVersion: v1
kind: Config
current-context: test
contexts:
  - name: test
    context:
      cluster: test
      user: "@NAME@"
      namespace: "@NAMESPACE@"
clusters:
  - name: test
    cluster:
      server: https://@API@:6443
      certificate-authority: "@PKI@/ca.crt"
users:
  - name: "@NAME@"
    user:
      client-certificate: "@PKI@/@NAME@.crt"
      client-key: "@PKI@/@NAME@.key"
