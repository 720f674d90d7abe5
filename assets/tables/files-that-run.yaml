# Files that some program runs or obeys without being asked to, or at the first usual command. A merge flags a change
# to one, in the words of the first key that has it. A name matches at any depth, and one that ends in / is a folder.

a git hook: [.husky/, .githooks/, .git-hooks/, githooks/, .hooks/, .lefthook/]
the settings of a hook manager:
  - .pre-commit-config.y*ml
  - lefthook*
  - .lefthook*
  - .huskyrc*
  - .lintstagedrc*
  - lint-staged.config.*
  - .simple-git-hooks*
  - .overcommit.yml
  - captainhook.json
  - grumphp.y*ml
a CI workflow:
  - .github/workflows/
  - .github/actions/
  - .gitlab-ci.yml
  - .gitlab/ci/
  - .circleci/
  - .ci/
  - .buildkite/
  - .gitea/workflows/
  - .forgejo/workflows/
  - .woodpecker*
  - .woodpecker/
  - Jenkinsfile
  - .travis.yml
  - .drone.yml
  - azure-pipelines.y*ml
  - bitbucket-pipelines.yml
an agent's settings: [.claude/, .mcp.json, .codex/, .cursor/, .gemini/, .pi/, .opencode/, .agents/, opencode.json*]
an agent's instructions:
  - CLAUDE.md
  - CLAUDE.local.md
  - AGENTS.md
  - GEMINI.md
  - .cursorrules
  - .github/copilot-instructions.md
what a shell loads in this folder: [.envrc, mise.toml, .mise.toml, mise.*.toml, flake.nix, shell.nix]
an editor's tasks or settings:
  - .vscode/
  - "*.code-workspace"
  - .idea/
  - .run/
  - .zed/
  - .devcontainer/
  - .devcontainer.json
  - .nvim.lua
  - .nvimrc
  - .exrc
  - .dir-locals.el
a build script:
  - Makefile
  - GNUmakefile
  - "*.mk"
  - justfile
  - .justfile
  - Taskfile.y*ml
  - Rakefile
  - setup.py
  - noxfile.py
  - tox.ini
  - build.rs
  - binding.gyp
  - gradlew
  - mvnw
  - .mvn/
  - "*.gradle"
  - "*.gradle.kts"
  - gradle/wrapper/
what Docker runs: [compose.y*ml, compose.*.y*ml, docker-compose*.y*ml, Dockerfile, Dockerfile.*]
a package manager's settings:
  - .npmrc
  - .yarnrc*
  - .yarn/plugins/
  - .yarn/releases/
  - .pnpmfile.*
  - pnpm-workspace.yaml
  - bunfig.toml
  - pip.conf
  - uv.toml
  - .cargo/
  - .bundle/
the list of submodules: [.gitmodules]
where Git LFS sends files: [.lfsconfig]
the sandbox's own settings: [sandbox.y*ml, .sandbox/]
an installed package: [node_modules/, .venv/]
