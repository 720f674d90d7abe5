# shellcheck shell=bash
# Shared by the database steps. SANDBOX_DATABASES lists, as JSON, the logins and ports that the project expects.

# expected LAYER FILTER prints what the jq filter gives for each of the layer's entries, without repeats.
expected() { jq -r --arg layer "$1" ".[] | select(.layer == \$layer) | $2" <<<"${SANDBOX_DATABASES:-[]}" | sort -u; }

# The usual databases, and those that the project expects of this layer.
all_databases() { { wanted_databases && expected "$1" '.name | select(. != "")'; } | sort -u; }

# Changes whenever the layer's logins do.
logins_stamp() { expected "$1" '[.user, .password] | @json' | sha256sum; }

is_listening() { (: <>"/dev/tcp/127.0.0.1/$1") &>/dev/null; }

ports_are_forwarded() {
  local port
  for port in $(expected "$1" '.ports[]'); do is_listening "$port" || return; done
}

# forward_ports LAYER PORT. The server stays on its usual port, and each other one that is expected leads there.
forward_ports() {
  local port
  for port in $(expected "$1" '.ports[]'); do
    is_listening "$port" && continue
    setsid /usr/local/bin/node /opt/sandbox/lib/forward-port.cjs "$port" "$2" >"/data/port-$port.log" 2>&1 </dev/null &
    until is_listening "$port"; do
      [[ -d /proc/$! ]] || fail "Port $port cannot be forwarded to $1." "$(<"/data/port-$port.log")"
      sleep 0.1
    done
  done
}
