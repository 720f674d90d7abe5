# shellcheck shell=bash
# Downloads the cluster's programs into $STATE.

# From 1.35 on, the kubelet refuses cgroup v1.
readonly KUBERNETES=1.34

install_programs() {
  install_debian runc iptables nftables iproute2 socat dnsmasq-base openssl procps
  [[ -e $STATE/installed-$KUBERNETES ]] && return
  [[ -n $(type -P micromamba) ]] || fail "Kubernetes comes from conda-forge: install micromamba first"
  say "downloading Kubernetes $KUBERNETES from conda-forge, and containerd and etcd from Debian forky"
  rm -rf "${STATE:?}"/{conda,debian,bin,installed-*}
  micromamba create -q -y -p "$STATE/conda" -c conda-forge \
    "kubernetes-server=$KUBERNETES" "kubernetes-client=$KUBERNETES" coredns >"$RUN/conda.log" &
  # That suite's runc needs a newer libc, so runc is the system's.
  unpack_debian forky "$STATE/debian" containerd containernetworking-plugins etcd-server catatonit
  wait $!
  mkdir "$STATE/bin"
  ln -s "$TOOLS/kubectl" "$DEBIAN/bin/ctr" "$STATE/bin"
  make_pause_image
  touch "$STATE/installed-$KUBERNETES"
}
