# shellcheck shell=bash
# Programs from Debian's mirror. It needs services.sh.

# shellcheck disable=SC2016
debian_mirror() { apt-get indextargets --format '$(SITE)' 'Label: Debian' | sed -n 1p; }

# Installs the packages unless they are all there. Either way apt has its lists afterwards, which name the mirror.
install_debian() {
  if ! dpkg -s "$@" >"$RUN/dpkg.log" 2>&1 || [[ -z $(debian_mirror) ]]; then
    say "installing $*"
    "$(dirname "${BASH_SOURCE[0]}")/../apt-install" "$@" >"$RUN/apt.log"
  fi
}

# unpack_debian SUITE DIR PACKAGE... unpacks packages of any suite into a folder, so that the machine gains no service.
unpack_debian() {
  local suite=$1 dir=$2 deb
  mkdir -p "$dir/lists/partial"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror) $suite main" >"$dir/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$dir/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$dir/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o APT::Sandbox::User=root)
  "${apt[@]}" update
  (cd "$dir" && "${apt[@]}" download "${@:3}")
  for deb in "$dir"/*.deb; do dpkg-deb -x "$deb" "$dir"; done
  rm -r "$dir"/*.deb "$dir/lists"
}
