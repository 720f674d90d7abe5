# shellcheck shell=bash
# The API server, the controllers, DNS and the two stand-ins. They all run as plain processes in the namespace $NS.

start_api_server() {
  identity api /O=system:masters/CN=api "IP:$API_ADDRESS,IP:$API_SERVICE,DNS:kubernetes.default.svc"
  certificate accounts /CN=accounts
  start_inside etcd "${BARE[@]}" etcd --data-dir="$RUN/etcd" --unsafe-no-fsync --log-level=warn
  start_inside api "${BARE[@]}" kube-apiserver --etcd-servers=http://127.0.0.1:2379 \
    --advertise-address="$API_ADDRESS" --service-cluster-ip-range="$SERVICE_RANGE" \
    --tls-cert-file="$PKI/api.crt" --tls-private-key-file="$PKI/api.key" --client-ca-file="$PKI/ca.crt" \
    --authorization-mode=Node,RBAC --enable-admission-plugins=NodeRestriction,OwnerReferencesPermissionEnforcement \
    --kubelet-client-certificate="$PKI/api.crt" --kubelet-client-key="$PKI/api.key" \
    --kubelet-certificate-authority="$PKI/ca.crt" --kubelet-preferred-address-types=InternalIP \
    --service-account-key-file="$PKI/accounts.crt" --service-account-signing-key-file="$PKI/accounts.key" \
    --service-account-issuer=https://kubernetes.default.svc
  wait_for api admin get --raw /readyz
}

start_controllers() {
  local alone=(--leader-elect=false --secure-port=0)
  identity controllers /CN=system:kube-controller-manager
  identity scheduler /CN=system:kube-scheduler
  # A claim that misses its volume's arrival would otherwise wait 15 seconds to be bound.
  start_inside controllers "${BARE[@]}" kube-controller-manager --kubeconfig="$PKI/controllers.kubeconfig" "${alone[@]}" \
    --use-service-account-credentials --service-account-private-key-file="$PKI/accounts.key" \
    --root-ca-file="$PKI/ca.crt" --flex-volume-plugin-dir="$RUN/flex" --pvclaimbinder-sync-period=2s --kube-api-qps=200
  start_inside scheduler "${BARE[@]}" kube-scheduler --kubeconfig="$PKI/scheduler.kubeconfig" "${alone[@]}"
}

start_add_ons() {
  fill add-ons.yaml "API=$API_ADDRESS" "DNS_SERVICE=$DNS_SERVICE" |
    admin create --validate=false --filename - >"$RUN/add-ons.log"
  fill Corefile "API=$API_ADDRESS" "ADMIN=$ADMIN" "UPSTREAM=$DNS" >"$RUN/Corefile"
  start_inside coredns "${BARE[@]}" coredns -conf "$RUN/Corefile"
  start_inside volumes "${BARE[@]}" node "$SCRIPTS/kubernetes/stand-ins/volumes.js" "$API_ADDRESS" "$PKI" "$VOLUMES"
  start_inside enforcer "${BARE[@]}" node "$SCRIPTS/kubernetes/stand-ins/enforcer.js" "$API_ADDRESS" "$PKI" "$NS"
}

start_control_plane() {
  make_authority
  identity admin /O=system:masters/CN=admin
  identity developer /CN=developer
  identity kube-proxy /CN=system:kube-proxy
  start_api_server
  start_controllers
  start_add_ons
}
