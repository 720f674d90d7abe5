# shellcheck shell=bash
# The cluster's certificates and kubeconfigs.

# certificate NAME SUBJECT [OPTION...]
certificate() {
  openssl req -x509 -config /dev/null -noenc -days 365 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 \
    -subj "$2" -keyout "$PKI/$1.key" -out "$PKI/$1.crt" "${@:3}" 2>"$RUN/openssl.log" ||
    fail "could not make the certificate $1: $(<"$RUN/openssl.log")"
}

make_authority() {
  mkdir -m 700 "$PKI"
  certificate ca "/CN=$NS" -addext basicConstraints=critical,CA:TRUE -addext keyUsage=keyCertSign
}

# kubeconfig NAME NAMESPACE
kubeconfig() { fill kubeconfig.yaml "API=$API_ADDRESS" "PKI=$PKI" "NAME=$1" "NAMESPACE=$2"; }

# identity NAME SUBJECT [SERVER_NAMES]
identity() {
  certificate "$1" "$2" -CA "$PKI/ca.crt" -CAkey "$PKI/ca.key" -addext "subjectAltName=${3:-DNS:$1}"
  kubeconfig "$1" default >"$PKI/$1.kubeconfig"
}

# Makes a namespace in which the user `developer` has the Role that we ship, and no other right.
add_user() {
  [[ $1 =~ ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$ ]] || fail "a namespace's name has only small letters, digits and hyphens"
  {
    fill namespace.yaml "NAMESPACE=$1"
    echo ---
    cat "$SCRIPTS/../assets/kubernetes/role.yaml"
  } | admin apply --namespace "$1" --validate=false --filename - >"$RUN/user.log"
  kubeconfig developer "$1" >"$PKI/developer-$1.kubeconfig"
  echo "$PKI/developer-$1.kubeconfig"
}
