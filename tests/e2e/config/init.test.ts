import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { assetPath } from "../../../src/assets.js";
import { link, loopOf, projectWith, TASKS } from "../../integration/config/planning.js";

async function init(files: Record<string, string | object>, ...flags: string[]) {
  const project = await projectWith(files);
  const { code, output } = await project.sandbox(["init", ...flags]);
  expect(code, output).toBe(0);
  return { project, output, config: parse(project.read("sandbox.yaml")) };
}

const validator = (text: string) => new Ajv({ strict: false }).compile(JSON.parse(text));

test("a Laravel project gets its layers, its backlog and checks that cover every file, and the file is one that `up` takes", async () => {
  const { project, config } = await init({
    ...TASKS,
    "composer.json": { require: { "ext-imap": "*" }, "require-dev": { "pestphp/pest": "^4" } },
    "package.json": { scripts: { test: "vitest run" } },
    "pnpm-lock.yaml": "",
    ".env.example": "DB_CONNECTION=mysql\nREDIS_HOST=127.0.0.1\n",
    Makefile: "test:\n\tdocker compose run app pest\npest:\n\tvendor/bin/pest\nlint:\n\tnpx eslint .\n",
  });
  expect(config).toMatchObject({ template: "php-8.4", layers: ["php-imap", "mariadb"], tasks: "TODO.md" });
  expect(config.onRed).toBe("stop");
  expect(project.read("sandbox.yaml")).toMatch(/^# +model: opus/m);
  expect((await loopOf(project)).checks.map(({ run, when, inferred }) => [run, when, inferred])).toEqual([
    ["make pest", [], undefined],
    ["pnpm test", [], undefined],
    ["make lint", [], true],
  ]);
});

test.each([
  [{ "go.mod": "module a" }, "go", ["go test ./...", "go vet ./..."]],
  [{ "pyproject.toml": 'dependencies = ["pytest>=8", "ruff"]' }, "python-3.13", ["python -m pytest", "ruff check"]],
  [{ "requirements.txt": "", "tests/test_a.py": "" }, "python-3.13", ["python -m unittest discover -s tests"]],
  [{ "package.json": { scripts: { lint: "eslint --fix", typecheck: "tsc" } } }, "node-24", ["npm run typecheck"]],
  [{ "go.mod": "", Makefile: "test:\n\tgo test\nlint:\n\tgo vet\n" }, "go", ["make test", "make lint"]],
  [{ "package.json": "{ half" }, "node-24", undefined],
])("%j gets %s and %j", async (files, template, checks) => {
  const { config } = await init(files);
  expect([config.template, config.checks?.map(({ run }) => run)]).toEqual([template, checks]);
});

test("the editor's link leads to a schema that takes what the product takes, and finds a typo", async () => {
  const { project, config } = await init({ ...TASKS, "go.mod": "" });
  const isValid = validator(project.read(/\$schema=(.*)/.exec(project.read("sandbox.yaml"))[1]));
  const documented = /```yaml\n(.*?)```/s.exec(readFileSync(assetPath("docs/reference/configuration.md"), "utf8"))[1];
  const short = { layers: "./ruby", checks: "make test", env: { DEBUG: 1 }, network: { allow: "a.example" } };
  for (const good of [config, parse(documented), short])
    expect(isValid(good), JSON.stringify(isValid.errors)).toBe(true);
  for (const bad of [{ templat: "go" }, { template: "cobol" }, { layers: ["rediss"] }, { limits: { cost: [] } }]) {
    expect(isValid(bad), JSON.stringify(bad)).toBe(false);
  }
});

test("--prompt writes out the built-in prompt, and an edit to it reaches the run", async () => {
  const { project, config } = await init(TASKS, "--prompt");
  expect(project.read(config.prompt)).toBe(readFileSync(assetPath("assets/prompts/work.md"), "utf8"));
  project.write({ [config.prompt]: "Be brief." });
  expect((await loopOf(project)).prompts.work).toBe("Be brief.");
});

test("it overwrites nothing, and adds what is missing", async () => {
  const mine = { "sandbox.yaml": "# $schema=.sandbox/schema.json\n", ".sandbox/schema.json": "{}" };
  const project = await projectWith(mine);
  expect(await project.sandbox(["init"])).toMatchObject({ code: 2, output: expect.stringContaining("exists already") });
  expect((await project.sandbox(["init", "--prompt"])).output).toContain("prompt: .sandbox/prompt.md");
  project.write({ ".sandbox/prompt.md": "Mine" });
  expect((await project.sandbox(["init", "--prompt"])).code).toBe(2);
  for (const [name, text] of Object.entries({ ...mine, ".sandbox/prompt.md": "Mine" })) {
    expect(project.read(name)).toBe(text);
  }
  rmSync(join(project.path, ".sandbox/schema.json"));
  expect((await project.sandbox(["init"])).output).toContain("wrote .sandbox/schema.json");
});

test("it writes nothing through a link that leaves the repository", async () => {
  const project = await projectWith();
  link(project, ".sandbox", "../home");
  expect((await project.sandbox(["init"])).code).toBe(2);
  expect(existsSync(join(project.home, "schema.json")) || existsSync(join(project.path, "sandbox.yaml"))).toBe(false);
});
