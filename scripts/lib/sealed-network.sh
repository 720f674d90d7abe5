# shellcheck shell=bash
# The network namespace $NS, which has no route out. Its only exits are relays to the Debian mirror and the npm registry
# that this machine is configured with. It needs services.sh and debian.sh.

readonly DNS=198.51.100.53 APT_RELAY=198.51.100.10 NPM_RELAY=198.51.100.11

relay() {
  local name=$1 address=$2 url=$3 host port ports
  [[ $url =~ ^[a-z]+://([^/@]*@)?([^/:]+)(:([0-9]+))? ]] || fail "cannot relay the $name mirror: its address is no URL"
  host=${BASH_REMATCH[2]}
  read -ra ports <<<"${BASH_REMATCH[4]:-80 443}"
  echo "$address $host" >>"$RUN/hosts"
  for port in "${ports[@]}"; do
    start_outside "$name-out-$port" socat "UNIX-LISTEN:$RUN/$name-$port.sock,fork,backlog=128" "TCP:$host:$port"
    start_inside "$name-in-$port" socat "TCP-LISTEN:$port,bind=$address,fork,reuseaddr,backlog=128" "UNIX:$RUN/$name-$port.sock"
  done
}

start_network() {
  local address
  # The caller may have given that name to the namespace of a container.
  [[ -e /run/netns/$NS ]] || ip netns add "$NS"
  ip -n "$NS" link set lo up
  for address in $DNS $APT_RELAY $NPM_RELAY; do ip -n "$NS" address add "$address/32" dev lo; done
  echo "nameserver $DNS" >"$RUN/resolv.conf"
  relay apt $APT_RELAY "$(debian_mirror)"
  relay npm $NPM_RELAY "$(npm config get registry)"
  start_inside dns dnsmasq --keep-in-foreground --pid-file= --user=root --conf-file=/dev/null --no-resolv --no-hosts \
    --addn-hosts="$RUN/hosts" --local=/#/ --listen-address=$DNS --bind-interfaces
}
