# shellcheck shell=bash disable=SC2034
# Where the test cluster keeps its files, and which addresses it uses.

readonly NS=sandbox-cluster
# $STATE outlasts `down`, and $RUN does not.
readonly STATE=/var/lib/$NS RUN=/run/$NS
readonly TOOLS=$STATE/conda/bin DEBIAN=$STATE/debian/usr IMAGES=$STATE/images VOLUMES=$STATE/volumes
readonly PKI=$RUN/pki
readonly ADMIN=$PKI/admin.kubeconfig
readonly ALL_NODES=(1 2 3)

readonly API_ADDRESS=10.200.0.1 SERVICE_RANGE=10.96.0.0/16 API_SERVICE=10.96.0.1 DNS_SERVICE=10.96.0.10
node_address() { echo "10.200.0.1$1"; }
pod_range() { echo "10.244.$1.0/24"; }

# Goes before a service's command, so that it sees no proxy or credential of the caller's.
readonly BARE=(env -i "PATH=$TOOLS:$DEBIAN/bin:$PATH" "HOME=$RUN")

admin() { inside "${BARE[@]}" kubectl --kubeconfig "$ADMIN" "$@"; }

# fill TEMPLATE NAME=VALUE... prints a file of templates/ with each @NAME@ replaced.
fill() {
  local text pair
  text=$(<"$(dirname "${BASH_SOURCE[0]}")/templates/$1")
  for pair in "${@:2}"; do text=${text//"@${pair%%=*}@"/"${pair#*=}"}; done
  echo "$text"
}
