# shellcheck shell=bash
# The cluster can pull nothing. Its images are archives in $IMAGES, which each node imports once.

# Every pod has a container that only waits, and holds its namespaces.
make_pause_image() {
  local dir=$RUN/pause digest
  mkdir -p "$dir" "$IMAGES"
  tar --create --file "$dir/layer.tar" --directory "$DEBIAN/bin" catatonit
  read -r digest _ < <(sha256sum "$dir/layer.tar")
  fill pause-config.json "ARCHITECTURE=$(dpkg --print-architecture)" "DIGEST=$digest" >"$dir/config.json"
  fill pause-manifest.json >"$dir/manifest.json"
  tar --create --file "$IMAGES/pause.tar" --directory "$dir" .
}

# Imports into one node each archive that is newer than that node's copy.
import_images() {
  local archive mark
  for archive in "$IMAGES"/*.tar; do
    mark=$STATE/node-$1/${archive##*/}.imported
    [[ $mark -nt $archive ]] && continue
    "$DEBIAN/bin/ctr" --address "$RUN/node-$1/containerd.sock" --namespace k8s.io images import --local "$archive" >"$mark.log"
    touch "$mark"
  done
}

load_images() {
  local image archive n job jobs=()
  lock
  for image in "$@"; do
    archive=$IMAGES/${image//[:\/]/_}.tar
    [[ -e $archive ]] && continue
    say "loading $image"
    docker save "$image" >"$archive.part"
    mv "$archive.part" "$archive"
  done
  for n in "${ALL_NODES[@]}"; do
    if is_running "node-$n"; then
      import_images "$n" &
      jobs+=($!)
    fi
  done
  for job in "${jobs[@]}"; do wait "$job"; done
}
