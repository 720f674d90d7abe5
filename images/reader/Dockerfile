# The least that the runner needs to hand over a sandbox's work, for when the sandbox's own image is gone.
FROM node:24-trixie-slim
RUN apt-get update -qq --error-on=any \
 && DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends \
      -o Acquire::Retries=3 -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-unsafe-io git git-lfs util-linux \
 && apt-get clean && rm -r /var/lib/apt/lists/*
RUN userdel node && groupadd --gid 1000 agent && useradd --uid 1000 --gid 1000 agent
ENV LANG=C.UTF-8
ENTRYPOINT []
