# shellcheck shell=bash
# Background services of a private engine or cluster. Each keeps its id and its log in the folder $RUN.

say() { echo "${0##*/}: $*" >&2; }
fail() { say "$@"; exit 1; }

# Runs a command in the network namespace $NS. `ip netns exec` would remount /sys, and so hide the cgroups.
inside() {
  # shellcheck disable=SC2016
  nsenter --net="/run/netns/$NS" unshare --mount --propagation slave \
    sh -c 'mount --bind "$0" /etc/resolv.conf && exec "$@"' "$RUN/resolv.conf" "$@"
}

# The shell writes its own id and then becomes the service, so that only what was started here is ever stopped.
# Descriptor 9 is the caller's lock.
# shellcheck disable=SC2016
readonly AS_SERVICE='echo $$ >"$0.pid"; exec "$@" >"$0.log" 2>&1 </dev/null 9>&-'
start_inside() { inside setsid -f sh -c "$AS_SERVICE" "$RUN/$1" "${@:2}"; }
start_outside() { setsid -f sh -c "$AS_SERVICE" "$RUN/$1" "${@:2}"; }

# After a crash the id may belong to another process by now. Each of ours has the folder $RUN in its arguments.
is_running() { [[ -e $RUN/$1.pid ]] && grep -qsF "$RUN/" "/proc/$(<"$RUN/$1.pid")/cmdline"; }

# stop_service NAME [SIGNAL]
stop_service() {
  local pid
  if is_running "$1"; then
    pid=$(<"$RUN/$1.pid")
    kill "-${2:-TERM}" "$pid"
    timeout 30 tail --pid="$pid" --sleep-interval=0.1 -f /dev/null || kill -KILL "$pid"
  fi
  rm -f "$RUN/$1.pid"
}

# stop_services [SIGNAL]
stop_services() {
  local file
  for file in "$RUN"/*.pid; do
    if [[ -e $file ]]; then stop_service "$(basename "$file" .pid)" "$@"; fi
  done
}

# wait_for NAME CMD... tries CMD for three minutes, and then shows the end of that service's log.
wait_for() {
  local deadline=$((SECONDS + 180))
  until "${@:2}" >"$RUN/$1.wait" 2>&1; do
    if ((SECONDS > deadline)); then
      tail -n 20 "$RUN/$1.log" "$RUN/$1.wait" >&2
      fail "$1 did not start"
    fi
    sleep 0.5
  done
}
