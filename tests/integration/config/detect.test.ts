// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are the expressions of CI and Compose files.
import { join } from "node:path";
import { expect, it } from "vitest";
import { stringify } from "yaml";
import { loadProject } from "../../../src/controller/load/project.js";
import { readRequest } from "../../../src/controller/load/request.js";
import { packHistory } from "../../../src/git/pack.js";
import { link, planOf, projectWith, TASKS } from "./planning.js";

const CI = ".github/workflows/ci.yml";
const npm = (scripts: object, rest: object = {}) => ({ "package.json": { scripts, ...rest } });
const steps = (...all: (string | object)[]) => all.map((step) => (typeof step === "string" ? { run: step } : step));
const workflow = (job: object, rest: object = {}) => stringify({ on: { push: null }, ...rest, jobs: { test: job } });

/** An inferred check ends in " ?". */
async function detectIn(project, flags = {}) {
  const plan = await planOf(project, flags);
  const { env } = plan.environment;
  return {
    ...plan,
    env,
    localHosts: plan.sandbox.agent.loopbackHosts,
    title: plan.images.agent.title,
    checks: plan.run.work.checks.map(({ run, inferred }) => (inferred ? `${run} ?` : run)),
    setup: plan.run.setup.map((line) => line.replace(/^sandbox-try '(.*)'$/, "$1")),
    databases: JSON.parse(env.SANDBOX_DATABASES ?? "[]"),
    said: plan.notices.map(({ text }) => text).join("\n"),
  };
}
const detect = async (files: Record<string, string | object>) => detectIn(await projectWith({ ...TASKS, ...files }));

const SHOP = {
  ...npm({ build: "tsc", lint: "eslint .", "db:migrate": "node migrate.js", test: "vitest" }),
  [CI]: workflow(
    {
      strategy: { matrix: { pg: [16, 17] } },
      services: {
        db: {
          image: "postgres:${{ matrix.pg }}",
          ports: ["5433:5432"],
          env: { POSTGRES_USER: "${{ env.NAME }}", POSTGRES_PASSWORD: "007" },
        },
        search: { image: "mongo:7" },
      },
      steps: steps(
        "npm ci",
        "npm run lint",
        "npm run build\ntouch .env",
        'KEY=$(openssl rand -hex 16)\necho "KEY=$KEY" >> $GITHUB_ENV',
        { uses: "someone/scanner@v1" },
        {
          run: "npm run db:migrate && MODE=fast npx vitest run --coverage",
          env: { DB_PORT: "${{ job.services.db.ports[5432] }}", TOKEN: "${{ secrets.TOKEN }}" },
        },
      ),
    },
    { env: { NAME: "shop" } },
  ),
};

it("takes the build, migrations, linters, variables and database of a GitHub workflow, and names the rest", async () => {
  const found = await detect(SHOP);
  expect(found.checks).toEqual(["npm run build ?", "npm run db:migrate ?", "npm test", "npm run lint ?"]);
  expect(found).toMatchObject({ title: "node-24 + postgres", localHosts: ["db"] });
  expect(found.setup).toEqual(["[ -e .env ] || cp /dev/null .env"]);
  expect(found.databases[0]).toMatchObject({ user: "shop", password: "007", name: "shop", ports: [5433] });
  expect(found.env).toMatchObject({ DB_PORT: "5432", MODE: "fast", KEY: expect.stringMatching(/^[0-9a-f]{32}$/) });
  expect(found.env).not.toHaveProperty("TOKEN");
  expect(found.said).toMatch(/not taken: .*someone\/scanner.*mongo.*TOKEN/);
});

it("gives the same result for a workflow with a byte order mark and CRLF", async () => {
  const saved = await detect({ ...SHOP, [CI]: `\ufeff${SHOP[CI].replaceAll("\n", "\r\n")}` });
  expect(saved.said).toBe((await detect(SHOP)).said);
});

it("leaves to sandbox.yaml what it states", async () => {
  const own = await detect({ ...SHOP, "sandbox.yaml": "layers: []\nenv: {MODE: slow}\nsetup: [a]\nchecks: [b]" });
  expect(own).toMatchObject({ title: "node-24", setup: ["a"], checks: ["b"], databases: [], env: { MODE: "slow" } });
  expect(own.said).toContain("postgres (it is not in `layers`)");
  expect((await detect({ ...SHOP, "sandbox.yaml": "checks: [b]" })).setup).toContain("npm run db:migrate");
  const off = await detect({ ...SHOP, "sandbox.yaml": "detect: false" });
  expect(off).toMatchObject({ title: "node-24", setup: [], checks: ["npm test"] });
  expect(off.env).not.toHaveProperty("MODE");
});

it("prefers a test script that does without Cypress", async () => {
  const scripts = { test: "npm run test:unit && npm run e2e", e2e: "cypress run" };
  expect((await detect(npm({ ...scripts, "test:unit": "vitest run" }))).checks).toEqual(["npm run test:unit"]);
  expect((await detect(npm(scripts))).checks).toEqual(["npm test"]);
});

it.each(["playwright", "puppeteer"])("adds a browser for a workspace's package that uses %s", async (name) => {
  const member = { "packages/a/package.json": { devDependencies: { [name]: "*" } } };
  expect((await detect({ ...npm({}, { workspaces: ["packages/*"] }), ...member })).title).toBe("node-24 + playwright");
  expect((await detect({ ...npm({ test: "jest" }), ...member })).title).toBe("node-24");
});

it("follows GitLab's includes, extends, references and service aliases", async () => {
  const found = await detect({
    ...npm({ build: "tsc", test: "jest", lint: "eslint ." }),
    "ci/base.yml":
      ".db:\n  services: [{ name: 'mariadb:11', alias: sql }, redis]\n  variables: { MYSQL_DATABASE: $APP }",
    ".gitlab-ci.yml": `
include: [{ local: /ci/base.yml }, { template: Security/SAST.gitlab-ci.yml }]
variables: { APP: shop, MYSQL_ROOT_PASSWORD: top }
.setup: { script: [npm ci, npm run build] }
unit:
  extends: .db
  script:
    - !reference [.setup, script]
    - npm test
ship: { stage: deploy, script: npm run lint }
loop: { extends: loop }`,
  });
  expect(found).toMatchObject({ title: "node-24 + mariadb + redis", localHosts: ["mariadb", "sql", "redis"] });
  expect(found.databases[0]).toMatchObject({ user: "root", password: "top", name: "shop" });
  expect(found.checks.slice(0, 2)).toEqual(["npm run build ?", "npm test"]);
  expect(found.said).toContain("the include Security/SAST");
});

it("without CI, reads the Compose file with the example's values, and copies the example", async () => {
  const found = await detect({
    ...npm({ test: "jest" }, { dependencies: { dotenv: "*" } }),
    ".env.example": "  export PG_USER='ann' # ours\nEMPTY=\nREDIS_URL=redis://:a%40b@localhost:6380\n",
    "docker-compose.yml": stringify({
      services: {
        db: { image: "postgis/postgis:16", environment: ["POSTGRES_USER=${PG_USER}", "POSTGRES_DB=${X:-geo}"] },
      },
    }),
  });
  expect(found.databases).toContainEqual(expect.objectContaining({ user: "ann", name: "geo", hosts: ["db"] }));
  expect(found.databases).toContainEqual(expect.objectContaining({ layer: "redis", password: "a@b", ports: [6380] }));
  expect(found.setup).toEqual(["[ -e .env ] || cp .env.example .env"]);
});

it("never takes a command that ships, edits, watches or needs Docker, however deep it lies", async () => {
  const scripts = {
    ...{ build: "tsc", postbuild: "npm publish", "build:dev": "tsc -w", lint: "npm run inner", inner: "eslint --fix" },
    ...{ format: "prettier --write .", "test:all": "docker compose run app", test: "jest" },
  };
  const commands = [...Object.keys(scripts).map((name) => `npm run ${name}`), "black .", "make check", "rm -rf src"];
  const found = await detect({
    ...npm(scripts),
    Makefile: "check: ship\n\teslint .\nship:\n\tgit push\n",
    [CI]: workflow({ steps: steps(...commands, "if x; then\n tsc\nfi", "eslint $(curl x)", "eslint ${{ matrix.x }}") }),
    ".github/workflows/tag.yml": workflow({ steps: steps("mypy .") }, { on: { push: { tags: ["v*"] } } }),
  });
  expect(found.checks).toEqual(["npm test"]);
});

it("lets no text of these files widen a wall, or steer the agent", async () => {
  const env = { HTTPS_PROXY: "x", ANTHROPIC_BASE_URL: "x", npm_config_registry: "x", BASH_ENV: "x", NODE_OPTIONS: "x" };
  const services = {
    proxy: { image: "redis", ports: ["80:6379"] },
    "registry.yarnpkg.com": { image: "postgres", env: { POSTGRES_USER: 'a"; drop database app; --' } },
    other: { image: "\u001b[2Jthing" },
  };
  const found = await detect({ ...npm({ test: "jest" }), [CI]: workflow({ env, services, steps: steps("npm test") }) });
  const plain = await detect(npm({ test: "jest" }));
  expect(found.walls.rules).toEqual(plain.walls.rules);
  expect(Object.values(found.env)).not.toContain("x");
  expect(found.localHosts).toEqual([]);
  expect(found.databases.flatMap(({ user, ports }) => [user, ...ports]).join("")).toBe("");
  expect(found.said).not.toContain("\u001b");
});

it("does not read the real .env through a link", async () => {
  const project = await projectWith({ ...TASKS, ".gitignore": ".env\n", ".env": "URL=postgres://me:real@localhost/a" });
  link(project, ".env.example", ".env");
  await project.commit("Link");
  expect((await detectIn(project)).databases).toEqual([]);
});

it.each(["on: [push\njobs: {", "[".repeat(20_000), "\0\0\u0001", "jobs: a"])(
  "a broken CI file is a notice (%#)",
  async (text) => {
    const found = await detect({ ...npm({ test: "jest" }), [CI]: text });
    expect(found.checks).toEqual(["npm test"]);
    expect(found.said).toContain(`not taken: ${CI} (`);
  },
);

const member = { "packages/a/package.json": { scripts: { test: "jest" } }, "packages/b/package.json": {} };
const workspaces = { workspaces: ["packages/*"] };

it.each([
  ["Bun's script", { ...npm({ test: "vitest" }), "bun.lock": "" }, ["bun run test"]],
  ["Bun's own runner", { ...npm({}), "bun.lockb": "", "a.test.ts": "" }, ["bun test"]],
  ["the build of a project without tests", npm({ build: "vite build" }), ["npm run build ?"]],
  ["npm workspaces", { ...npm({}, workspaces), ...member }, ["npm test --workspaces --if-present"]],
  [
    "pnpm workspaces",
    { ...npm({}), "pnpm-workspace.yaml": "packages: [packages/*]", ...member },
    ["pnpm --recursive run test"],
  ],
  [
    "a build of all packages, and no linter that one of them uses to fix",
    {
      ...npm({ build: "pnpm -r build", lint: "pnpm -r lint", test: "vitest" }, { packageManager: "pnpm@10.0.0" }),
      "pnpm-workspace.yaml": "packages: [packages/*]",
      "packages/a/package.json": { scripts: { build: "tsc", lint: "eslint --fix" } },
      [CI]: workflow({ steps: steps("pnpm build", "pnpm lint", "biome ci .", "pnpm test") }),
    },
    ["pnpm build ?", "pnpm test", "pnpm exec biome ci . ?"],
  ],
  [
    "a Laravel app's assets before its tests",
    {
      artisan: "",
      "composer.json": { scripts: { test: "@php artisan test" } },
      ...npm({ build: "vite build" }, { devDependencies: { "laravel-vite-plugin": "*" } }),
      [CI]: workflow({ steps: steps("npm run build", "./vendor/bin/pest") }),
    },
    ["npm run build && composer test"],
  ],
])("detects %s", async (_, files, checks) => {
  expect((await detect(files)).checks).toEqual(checks);
});

it("installs and tests the projects in folders, where the root has no tests", async () => {
  const tested = { scripts: { test: "jest" } };
  const found = await detect({ "services/it's/package.json": tested, "examples/a/package.json": tested });
  expect(found.checks).toEqual([String.raw`cd 'services/it'\''s' && npm test ?`]);
  expect(found.setup).toEqual([expect.stringMatching(/^cd .*services.*node-modules run/)]);
});

it("says that a partial clone will download its history, and downloads nothing to find that out", async () => {
  const project = await projectWith({ ...TASKS, "a.txt": "1" });
  project.write({ "a.txt": "2" });
  await project.commit("Second");
  expect((await detectIn(project)).said).not.toContain("partial clone");
  await project.git("config", "uploadpack.allowFilter", "true");
  await project.git("clone", "--filter=blob:none", `file://${project.path}`, "../clone");
  const clone = { ...project, path: join(project.root, "clone") };
  await project.git("-C", clone.path, "remote", "set-url", "origin", join(project.root, "gone"));
  expect((await detectIn(clone)).said).toMatch(/partial clone.*from origin \(at least 1 /);
  const { stream, done } = await packHistory({ root: clone.path }, "HEAD");
  stream.resume();
  await expect(done).rejects.toThrow("cannot download its missing history from origin");
});

it.each([
  ["sudo apt-get install -y redis-server postgresql-client", { layer: "redis" }],
  ["sudo systemctl start mysql.service", { layer: "mariadb", user: "root", password: "root" }],
  ["docker run -d --name redis -p 5544:5432 -e POSTGRES_USER=ann postgres:16", { user: "ann", ports: [5544] }],
])("finds the server of `%s`", async (command, database) => {
  const { databases } = await detect({ [CI]: workflow({ steps: steps(command, "./run-everything") }) });
  expect(databases).toMatchObject([database]);
});

it("names the backlog of the folder that the user is in", async () => {
  const project = await projectWith({ ...TASKS, "services/api/TODO.md": "- [ ] Add a route" });
  const warnings = async (folder: string, flags = {}) => {
    const said: string[] = [];
    const cwd = join(project.path, folder);
    const emit = ({ text }) => said.push(text);
    await loadProject(await readRequest({ cwd, env: project.env, flags, approve: async () => true, emit }));
    return said.filter((text) => text.includes("is not used"));
  };
  expect(await warnings("services/api")).toEqual([expect.stringMatching(/^services.api.TODO.md .*--tasks TODO.md$/)]);
  expect([await warnings("."), await warnings("services/api", { tasks: "TODO.md" })]).toEqual([[], []]);
});

it("gives Redis the password of the Compose file, unless sandbox.yaml connects without one", async () => {
  const files = { "compose.yaml": "services: { cache: { image: redis, command: [--requirepass, hush] } }" };
  const passwords = async (more: object) =>
    (await detect({ ...files, ...more })).databases.map(({ password }) => password);
  expect(await passwords({})).toEqual(["hush"]);
  expect(await passwords({ "sandbox.yaml": "env: { REDIS_URL: 'redis://localhost' }" })).toEqual(["", ""]);
});
