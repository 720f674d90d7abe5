# Node lies in the folder above its program, with npm and the headers.
ARG NODE_IMAGE=node:{{release}}-slim
FROM $NODE_IMAGE AS project-node
RUN mkdir -p /project/bin \
 && cp -a "$(dirname "$(dirname "$(readlink -f /usr/local/bin/node)")")" /project/node \
 && for program in node npm npx corepack; do \
      if [ -e "/project/node/bin/$program" ]; then ln -s "../node/bin/$program" /project/bin/; fi; done
