# The machine on which scripts/engine runs Podman and the rootless engines. They need a newer libc than Debian 12 has,
# and a user with ranges of ids, which the real machine should not gain.
FROM debian:trixie-slim
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
      podman netavark aardvark-dns crun catatonit passt \
      rootlesskit slirp4netns runc tini uidmap nftables iptables iproute2 procps ca-certificates \
 && rm -r /var/lib/apt/lists \
 && useradd --uid 1500 --create-home engine
COPY containers.conf /etc/containers/
COPY start /usr/local/bin/
