# A stand-in for node:MAJOR-trixie-slim. Like the original, it has Node under /usr/local and a user `node` with id 1000.
FROM debian:trixie-slim
COPY opt-node /opt/node
RUN ln -s /opt/node/bin/node /opt/node/bin/npm /opt/node/bin/npx /usr/local/bin/ \
 && echo prefix=/usr/local >/opt/node/lib/node_modules/npm/npmrc \
 && useradd --uid 1000 --create-home --shell /bin/bash node
CMD ["node"]
