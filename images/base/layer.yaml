description: Node 24, git, everyday tools and Claude Code
# util-linux has setpriv and choom, with which the runner starts the agent. Native addons need g++ and pkg-config,
# and before its version 10, node-gyp needs the distutils that python3-setuptools provides.
packages:
  [bash, bc, bzip2, ca-certificates, curl, file, g++, gh, git, git-lfs, jq, less, make, patch, pkg-config, procps,
   python3, python3-setuptools, python3-venv, ripgrep, rsync, tzdata, unzip, util-linux, xz-utils, zip]
npm: ["@anthropic-ai/claude-code@2.1.358", pnpm@10.34.10, yarn@1.22.22]
programs: [claude, pnpm, yarn]
# A yarn.lock names this host for each package. The npm registry is not listed: it is the one that the host uses.
hosts: [registry.yarnpkg.com]
env:
  DISABLE_AUTOUPDATER: "1"
  GIT_SSH_COMMAND: /opt/sandbox/lib/git-ssh
  npm_config_update_notifier: "false"
  pnpm_config_store_dir: /home/agent/.cache/pnpm-store
steps:
  - { name: claude-state, order: 10, independent: true }
  - { name: java-trust, order: 10, independent: true }
  - { name: node-headers, order: 10, independent: true }
  - name: node-modules
    order: 60
    cache:
      folders: [.npm/_cacache, .cache/pnpm-store, .cache/pnpm, .cache/yarn, .yarn/berry/cache, .bun/install/cache]
      inputs: [package.json, package-lock.json, npm-shrinkwrap.json, pnpm-lock.yaml, pnpm-workspace.yaml, yarn.lock,
               bun.lock, bun.lockb, bunfig.toml,
               .npmrc, .yarnrc, .yarnrc.yml, ".pnpmfile.*", ".yarn/{releases,plugins,patches}/**", "patches/*.patch"]
