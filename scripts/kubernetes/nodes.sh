# shellcheck shell=bash
# Starts and stops nodes. What runs in one is in run-node.

# The namespace $NS routes between the nodes. All three are wired at once, so that one can be added from anywhere.
wire_nodes() {
  local n
  ip -n "$NS" link add name nodes up type bridge
  ip -n "$NS" address add "$API_ADDRESS/24" dev nodes
  inside sysctl --quiet net.ipv4.ip_forward=1
  for n in "${ALL_NODES[@]}"; do
    ip netns add "$NS-$n"
    ip -n "$NS" link add name "node-$n" up master nodes type veth peer name eth0 netns "$NS-$n"
    ip -n "$NS" route add "$(pod_range "$n")" via "$(node_address "$n")"
    ip -n "$NS-$n" link set lo up
    ip -n "$NS-$n" link set eth0 up
    ip -n "$NS-$n" address add "$(node_address "$n")/24" dev eth0
    ip -n "$NS-$n" route add default via "$API_ADDRESS"
  done
}

start_node() {
  local n=$1 dir=$RUN/node-$1
  identity "node-$n" "/O=system:nodes/CN=system:node:node-$n" "IP:$(node_address "$n")"
  mkdir -p "$dir/cni"
  fill pods.conflist "RANGE=$(pod_range "$n")" >"$dir/cni/pods.conflist"
  fill containerd.toml "DIR=$dir" "DEBIAN=$DEBIAN" >"$dir/containerd.toml"
  fill kubelet.yaml "DIR=$dir" "PKI=$PKI" "NODE=node-$n" "DNS_SERVICE=$DNS_SERVICE" >"$dir/kubelet.yaml"
  # With process ids of its own, all that a node has started ends with it.
  start_outside "node-$n" "${BARE[@]}" nsenter --net="/run/netns/$NS-$n" \
    unshare --pid --fork --kill-child --mount --mount-proc --uts --ipc "$SCRIPTS/kubernetes/run-node" "$n" "$dir"
}

# A cgroup can be removed only once its last process has ended.
remove_cgroups() {
  local top
  for top in /sys/fs/cgroup/*/"$NS-$1"; do
    if [[ -d $top ]]; then find "$top" -depth -type d -delete || return; fi
  done
}

# Removes what a stopped node has left, apart from its images.
clear_node() {
  wait_for "node-$1" remove_cgroups "$1"
  rm -rf "$RUN/node-$1" "$STATE/node-$1"/{log,lib/kubelet,lib/cni}
}

remove_node() {
  stop_service "node-$1" KILL
  clear_node "$1"
  admin delete node "node-$1" --ignore-not-found >&2
  admin delete pods --all-namespaces --field-selector "spec.nodeName=node-$1" --force >&2
}

is_ready() { admin wait --for=condition=Ready --timeout=20s "node/node-$1"; }

set_node_count() {
  local n
  for n in "${ALL_NODES[@]}"; do
    if ((n > $1)); then
      if is_running "node-$n"; then remove_node "$n"; fi
    elif ! is_running "node-$n"; then
      clear_node "$n"
      start_node "$n"
    fi
  done
  for ((n = 1; n <= $1; n++)); do wait_for "node-$n" is_ready $n; done
}
