import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { findRiskyChanges } from "../../../src/controller/ship/risky/changes.js";
import type { Project } from "../../support/project.js";
import { projectWith } from "../config/planning.js";

type Files = Record<string, string | object>;

async function flagged(before: Files, after: Files, more?: (project: Project) => unknown) {
  const project = await projectWith({ "a.txt": "a\n", ...before });
  project.write(after);
  await more?.(project);
  await project.commit("Work");
  const changes = await findRiskyChanges({ root: project.path }, "HEAD^", "HEAD");
  return changes.map(({ kind, path, what }) => `${kind} ${path}: ${what}`);
}

afterEach(() => vi.unstubAllEnvs());

it("names new dependencies of each language, and passes over new versions of known ones", async () => {
  const before = {
    "package.json": { dependencies: { a: "^1.0.0", moved: "1" }, scripts: { test: "vitest" } },
    "composer.json": { require: { "acme/old": "^1" } },
    "requirements.txt": "Old_One==1\n",
    "go.mod": "module x\n\nrequire example.com/old v1.0.0\n",
  };
  expect(
    await flagged(before, {
      "package.json": {
        dependencies: { a: "^2.0.0", b: "~1.2.0" },
        devDependencies: { moved: "1" },
        scripts: { test: "vitest" },
      },
      "composer.json": { require: { php: "^8.4", "acme/old": "^2", "acme/new": "^3" } },
      "requirements.txt":
        "old-one==2 \\\r\n  --hash=sha256:00\r\n# a comment\r\nflask[async]>=3 ; python_version>'3'\r\n",
      "api/pyproject.toml":
        '[project]\nname = "api"\ndependencies = ["httpx"]\n[dependency-groups]\ndev = ["pytest>=8"]\n',
      "go.mod": "module x\n\nrequire (\n\texample.com/old v1.1.0\n\texample.com/new v0.1.0 // indirect\n)\n",
      "Cargo.toml": '[package]\nname = "x"\n[dev-dependencies]\nserde = "1"\n',
      Gemfile: "gem 'rails', '~> 8'\n",
      "src/app.js": "code\n",
    }),
  ).toEqual([
    "dependency Cargo.toml: new dependency serde 1",
    "dependency Gemfile: new dependency rails",
    "dependency api/pyproject.toml: new dependency httpx",
    "dependency api/pyproject.toml: new dependency pytest >=8",
    "dependency composer.json: new dependency acme/new ^3",
    "dependency go.mod: new dependency example.com/new v0.1.0",
    "dependency package.json: new dependency b ~1.2.0",
    "dependency requirements.txt: new dependency flask >=3",
  ]);
});

it("shows where a manifest or a lockfile points somewhere new", async () => {
  const npm = (name: string) => ({ resolved: `https://npm.example/${name}/-/x-1.0.0.tgz` });
  const php = (name: string, from: string) => ({
    name,
    dist: { url: `https://api.github.com/repos/${from}/zipball/1` },
  });
  const before = {
    "package.json": { dependencies: { a: "1" } },
    "package-lock.json": { packages: { "node_modules/a": npm("a") } },
    "composer.lock": { packages: [php("acme/a", "acme/a")] },
    "yarn.lock": 'a@1:\n  resolved "https://mirror.example/a-1.tgz"\n',
  };
  const packages = {
    "node_modules/a": npm("b"),
    "node_modules/@acme/fine": npm("@acme/fine"),
    "node_modules/c": { resolved: "https://npm.example@other.example/c.tgz", hasInstallScript: true },
  };
  expect(
    await flagged(before, {
      "package.json": { dependencies: { a: "github:other/a" } },
      "package-lock.json": { packages },
      "composer.lock": { packages: [php("acme/a", "other/a"), php("acme/b", "acme/php-b")] },
      "yarn.lock":
        'a@2:\n  resolved "https://mirror.example/a-2.tgz"\nb:\n  resolved "git+https://github.com/o/b.git#1"\n',
      "requirements.txt": "--extra-index-url https://other.example/simple\n",
      "go.mod": "replace example.com/a => ../a\n",
    }),
  ).toEqual([
    "runs package-lock.json: c runs a script when it is installed",
    "source composer.lock: acme/a now comes from github.com/other/a",
    "source go.mod: replaces example.com/a => ../a",
    "source package-lock.json: installs b under the name a",
    "source package-lock.json: points to other.example",
    "source package.json: a comes from github:other/a",
    "source requirements.txt: installs with: --extra-index-url https://other.example/simple",
    "source yarn.lock: points to github.com/o/b",
  ]);
});

it("passes over a new lockfile's registry only where it is the one in the user's npm config", async () => {
  const packages = { "node_modules/a": { resolved: "https://npm.example/a/-/a-1.0.0.tgz" } };
  const files = { "package-lock.json": { packages } };
  // Under `npm test` the registry would otherwise count as a setting of this project.
  vi.stubEnv("npm_config_local_prefix", undefined);
  vi.stubEnv("npm_config_registry", "https://npm.example/");
  expect(await flagged({}, files)).toEqual([]);
  vi.stubEnv("npm_config_registry", "https://mirror.example/");
  expect(await flagged({}, files)).toEqual(["source package-lock.json: points to npm.example"]);
});

it("flags what would run after a merge, in any letter case and at any depth", async () => {
  const paths = [
    ...[
      ".husky/pre-commit",
      "lefthook.yml",
      ".pre-commit-config.yaml",
      "tools/git/pre-push",
      ".GitHub/Workflows/ci.yml",
    ],
    ...[".Claude/settings.json", "web/.mcp.json", ".ENVRC", ".vscode/tasks.json", "makefile", ".gitmodules", ".npmrc"],
    ...["Sandbox.yaml", ".sandbox/layers/x/Dockerfile", ".vſcode/settings.json"],
  ];
  const harmless = ["src/hooks/useCart.ts", "docs/Makefile.md", "my.claude/x", ".github/ISSUE_TEMPLATE/bug.md"];
  const files = Object.fromEntries([...paths, ...harmless].map((path) => [path, "\n"]));
  const found = await flagged({}, files, (project) => project.git("config", "core.hooksPath", "./tools/git/"));
  expect(found.map((text) => /^runs (.*): adds /.exec(text)?.[1]).sort()).toEqual(paths.sort());
});

it("quotes scripts and drivers, and says where a file is deleted or cannot be read", async () => {
  const before = { "package.json": { scripts: { test: "vitest", lint: "biome" } }, ".gitlab-ci.yml": "x\n" };
  const after = {
    "package.json": { scripts: { test: "true", lint: "biome", postinstall: "node\nsetup.js" } },
    "web/package.json": "{ broken",
    ".gitattributes": "*.txt text\n*.bin filter=unpack\n",
  };
  expect(await flagged(before, after, ({ path }) => rmSync(join(path, ".gitlab-ci.yml")))).toEqual([
    "runs .gitlab-ci.yml: deletes a CI workflow",
    "runs .gitattributes: has git run a driver: *.bin filter=unpack",
    'runs package.json: the script "test" runs: true',
    'runs package.json: the script "postinstall" runs: node setup.js',
    expect.stringMatching(/^runs web\/package.json: changed, and cannot be read: ./),
  ]);
});

it("flags links that leave the tree, directly or by way of another", async () => {
  const links = { "d/inside": "../a.txt", "d/top": "..", absolute: "/etc", chain: "d/top/..", config: ".git/config" };
  const found = await flagged({ "d/x": "x" }, {}, ({ path }) => {
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(path, name));
  });
  expect(found).toEqual([
    "link absolute: a link that leaves the working tree: /etc",
    "link chain: a link that leaves the working tree: d/top/..",
    "link config: a link that leaves the working tree: .git/config",
  ]);
});
