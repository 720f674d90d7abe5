/** Files that some program runs or obeys without being asked to, or at the first usual command. */
const RUNS: [what: string, names: string[]][] = [
  ["a git hook", [".husky/", ".githooks/", ".git-hooks/", "githooks/", ".hooks/", ".lefthook/"]],
  [
    "the settings of a hook manager",
    [".pre-commit-config.y*ml", "lefthook*", ".lefthook*", ".huskyrc*", ".lintstagedrc*", "lint-staged.config.*"],
  ],
  ["the settings of a hook manager", [".simple-git-hooks*", ".overcommit.yml", "captainhook.json", "grumphp.y*ml"]],
  ["a CI workflow", [".github/workflows/", ".github/actions/", ".gitlab-ci.yml", ".gitlab/ci/", ".circleci/", ".ci/"]],
  ["a CI workflow", [".buildkite/", ".gitea/workflows/", ".forgejo/workflows/", ".woodpecker*", ".woodpecker/"]],
  ["a CI workflow", ["Jenkinsfile", ".travis.yml", ".drone.yml", "azure-pipelines.y*ml", "bitbucket-pipelines.yml"]],
  ["an agent's settings", [".claude/", ".mcp.json", ".codex/", ".cursor/", ".gemini/", ".agents/", "opencode.json*"]],
  ["an agent's instructions", ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md", ".cursorrules"]],
  ["an agent's instructions", [".github/copilot-instructions.md"]],
  ["what a shell loads in this folder", [".envrc", "mise.toml", ".mise.toml", "mise.*.toml", "flake.nix", "shell.nix"]],
  ["an editor's tasks or settings", [".vscode/", "*.code-workspace", ".idea/", ".run/", ".zed/", ".devcontainer/"]],
  ["an editor's tasks or settings", [".devcontainer.json", ".nvim.lua", ".nvimrc", ".exrc", ".dir-locals.el"]],
  ["a build script", ["Makefile", "GNUmakefile", "*.mk", "justfile", ".justfile", "Taskfile.y*ml", "Rakefile"]],
  ["a build script", ["setup.py", "noxfile.py", "tox.ini", "build.rs", "binding.gyp", "gradlew", "mvnw", ".mvn/"]],
  ["a build script", ["*.gradle", "*.gradle.kts", "gradle/wrapper/"]],
  ["what Docker runs", ["compose.y*ml", "compose.*.y*ml", "docker-compose*.y*ml", "Dockerfile", "Dockerfile.*"]],
  ["a package manager's settings", [".npmrc", ".yarnrc*", ".yarn/plugins/", ".yarn/releases/", ".pnpmfile.*"]],
  [
    "a package manager's settings",
    ["pnpm-workspace.yaml", "bunfig.toml", "pip.conf", "uv.toml", ".cargo/", ".bundle/"],
  ],
  ["the list of submodules", [".gitmodules"]],
  ["where Git LFS sends files", [".lfsconfig"]],
  ["the sandbox's own settings", ["sandbox.y*ml", ".sandbox/"]],
  ["an installed package", ["node_modules/", ".venv/"]],
];

const PATTERNS = RUNS.map(([what, names]) => {
  const sources = names.map((name) => name.replaceAll(".", "\\.").replaceAll("*", "[^/]*").replace(/\/?$/, endOf));
  return { what, pattern: new RegExp(`(?:^|/)(?:${sources.join("|")})`, "i") };
});

/** A link in the place of a folder counts as that folder. */
function endOf(slash: string): string {
  return slash ? "(?:/|$)" : "$";
}

/** The name as a file system that ignores case would take it. */
export function folded(path: string): string {
  return path
    .normalize("NFKC")
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .toLowerCase();
}

/** What this file is, if it would run. `hooks` is the folder of the tree that the user's git takes hooks from. */
export function whatRuns(path: string, hooks: string | undefined): string | undefined {
  const name = folded(path);
  if (hooks && `${name}/`.startsWith(`${folded(hooks)}/`)) return "a git hook";
  return PATTERNS.find(({ pattern }) => pattern.test(name))?.what;
}
