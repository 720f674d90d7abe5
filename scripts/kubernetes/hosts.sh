# shellcheck shell=bash
# The tests' internet: hosts outside the cluster, which its DNS knows by name.

name_address() {
  local address=$1 name
  lock
  for name in "${@:2}"; do
    awk -v name="$name" '$2 != name' "$RUN/hosts" >"$RUN/hosts.new"
    echo "$address $name" >>"$RUN/hosts.new"
    mv "$RUN/hosts.new" "$RUN/hosts"
  done
  kill -HUP "$(<"$RUN/dns.pid")"
  exec 9>&-
}

# serve_host DIR NAME... prints the host's address, and becomes its program. Its network ends with that process.
serve_host() {
  # The proxy refuses private addresses. This range is set aside for tests, and is not one of them.
  local address=198.18.$(($$ / 256 % 256)).$(($$ % 256))
  name_address "$address" "${@:2}"
  echo "$address"
  exec unshare --net --mount "$SCRIPTS/kubernetes/run-host" "$address" "$1"
}
