import { appendFileSync, chmodSync, cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { UsageError } from "../../../src/base/errors.js";
import { parseRule } from "../../../src/egress/rule.js";
import { planAgentImage, planProxyImage } from "../../../src/image/plan.js";
import { detectTemplate, layerNames, templateNames } from "../../../src/image/templates.js";

// Each test gets a copy of the packaged data, which it may edit.
let root: string;
vi.mock("../../../src/assets.js", () => ({ assetPath: (path: string) => join(root, path) }));
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), "sandbox-images-"));
  cpSync(new URL("../../../images", import.meta.url), join(root, "images"), { recursive: true });
});
afterEach(() => rmSync(root, { recursive: true }));

function write(path: string, text: string) {
  mkdirSync(join(root, path, ".."), { recursive: true });
  writeFileSync(join(root, path), text);
}
const plan = (choice = {}) => planAgentImage({ template: "php-8.4", layers: [], packages: [], ...choice });
const tag = async (choice = {}) => (await plan(choice)).tag;
const dockerfile = async (choice = {}) =>
  String((await plan(choice)).files.find(({ name }) => name === "Dockerfile")?.content);

describe("the tag", () => {
  test("ignores file modes, repeats and the order of packages", async () => {
    const before = await tag({ packages: ["sl", "ffmpeg"] });
    chmodSync(join(root, "images/layers/php/steps/composer"), 0o600);
    expect(await tag({ packages: ["ffmpeg", "sl", "sl"], layers: ["postgres"] })).toBe(before);
  });

  test.each([
    "base/Dockerfile",
    "base/files/usr/local/bin/sandbox-enter",
    "parts/apt.Dockerfile",
    "layers/postgres/Dockerfile",
    "layers/php/steps/composer",
  ])("changes with %s", async (file) => {
    const before = await tag();
    appendFileSync(join(root, "images", file), "# changed\n");
    expect(await tag()).not.toBe(before);
  });

  test("changes with a package or a layer", async () => {
    const tags = [await tag(), await tag({ packages: ["sl"] }), await tag({ layers: ["codex"] })];
    expect(new Set(tags).size).toBe(3);
  });

  test("stays where only a layer's hosts and environment change, or a layer that is not used", async () => {
    const before = await tag({ template: "node-24", layers: ["codex"] });
    appendFileSync(join(root, "images/layers/codex/layer.yaml"), "hosts: [a.example]\nenv: { A: b }\n");
    appendFileSync(join(root, "images/layers/php/steps/composer"), "# changed\n");
    const after = await plan({ template: "node-24", layers: ["codex"] });
    expect(after).toMatchObject({ tag: before, env: { A: "b" }, hosts: expect.arrayContaining(["a.example"]) });
  });

  test("of the proxy follows its folder", async () => {
    write("proxy/Dockerfile", "FROM debian:trixie-slim\n");
    write("proxy/pages/denied.html", "No");
    const before = await planProxyImage();
    expect(before.files.map(({ name }) => name)).toEqual(["Dockerfile", "pages/denied.html"]);
    write("proxy/pages/denied.html", "Refused");
    expect((await planProxyImage()).tag).not.toBe(before.tag);
  });
});

describe("a plan", () => {
  test("begins with the steps of a smaller one, so that the engine shares them", async () => {
    const lastStage = (text: string) => text.slice(text.lastIndexOf("FROM "), text.indexOf("# Scripts come last"));
    const choices = [{ template: "node-24" }, {}, { layers: ["codex"] }, { layers: ["codex"], packages: ["sl"] }];
    const stages = (await Promise.all(choices.map(dockerfile))).map(lastStage);
    for (const [index, stage] of stages.slice(1).entries()) {
      expect(stage.slice(0, stages[index].length)).toBe(stages[index]);
      expect(stage.length).toBeGreaterThan(stages[index].length);
    }
  });

  test("orders the steps of all layers, and ships each as a program", async () => {
    const { steps, files } = await plan();
    expect(steps.map(({ name }) => name).join(" ")).toBe(
      "claude-state java-trust node-headers chromium-trust postgres laravel-env laravel-tests databases composer node-modules laravel-assets",
    );
    expect(steps.filter(({ service }) => service)).toMatchObject([{ name: "postgres", resets: true }]);
    for (const { script } of steps) expect(files.find(({ name }) => name === `files${script}`)?.mode).toBe(0o755);
  });

  test("allows Composer's downloads, and sets nothing that would beat a Laravel project's test settings", async () => {
    const { hosts, env } = await plan();
    const rules = hosts.map(parseRule);
    expect(rules.map(({ host }) => host)).toEqual(
      expect.arrayContaining(["repo.packagist.org", "api.github.com", "codeload.github.com"]),
    );
    for (const rule of rules.filter(({ host }) => host === "api.github.com")) {
      expect(rule).toMatchObject({ methods: ["GET"], path: expect.stringContaining("/zipball/") });
    }
    expect(Object.keys(env).filter((name) => /^(DB_|APP_ENV|DATABASE_URL)/.test(name))).toEqual([]);
  });

  test("can be made of a new template and layer, with no code", async () => {
    write("images/layers/ruby/layer.yaml", "description: Ruby\npackages: [ruby-bundler]\n");
    write("images/templates/ruby.yaml", "description: Ruby\nlayers: [ruby]\ndetect: [Gemfile]\n");
    write("Gemfile", "");
    expect(await templateNames()).toContain("ruby");
    expect(await layerNames()).toContain("ruby");
    expect(await detectTemplate(root)).toEqual({ template: "ruby", because: "found Gemfile" });
    expect(await dockerfile({ template: "ruby" })).toContain(" ruby-bundler ");
  });

  test("has a layer after those that it needs, and each once", async () => {
    expect((await plan({ template: "go", layers: ["php-imap", "php"] })).title).toBe("go + php + php-imap");
  });
});

describe("bad input", () => {
  test.each([
    [{ template: "php" }, /no template "php".*node-24, php-8\.4/],
    [{ template: "../layers/php/layer" }, /no template/],
    [{ layers: ["mongo"] }, /no layer "mongo".*playwright, .*postgres/],
    [{ layers: ["../base"] }, /no layer/],
  ])("%j is refused with the valid choices", async (choice, message) => {
    await expect(plan(choice)).rejects.toThrow(UsageError);
    await expect(plan(choice)).rejects.toThrow(message);
  });

  test.each([
    "",
    "sl\nRUN id",
    "sl\n",
    "sl; id",
    "$(id)",
    "`id`",
    "a b",
    "-oX=y",
    "git-",
    "./x.deb",
    "lib*",
    "sl=1;id",
  ])("the package %j never reaches the Dockerfile", async (name) => {
    await expect(plan({ packages: [name] })).rejects.toThrow(UsageError);
  });

  test.each(["g++", "libstdc++6", "php8.4-yaml", "7zip", "sl=1:5.02-1+b1"])("the package %s is taken", async (name) => {
    expect(await dockerfile({ packages: [name] })).toContain(` ${name} `);
  });

  test("a layer with an unknown key or an unpinned tool is named with its fault", async () => {
    write("images/layers/codex/layer.yaml", "description: x\nnpm: [left-pad]\npakages: []\n");
    const error = await plan({ layers: ["codex"] }).catch((error) => error);
    expect(error.message).toContain("codex/layer.yaml");
    expect(error.detail).toContain("pakages");
    expect(error.detail).toContain("NAME@X.Y.Z");
  });
});

test.each([
  [["composer.json", "package.json"], "php-8.4", "found composer.json"],
  [["go.mod", "composer.json"], "php-8.4", "found composer.json"],
  [["go.mod", "package.json"], "go", "found go.mod"],
  [["pyproject.toml", "package.json"], "python-3.13", "found pyproject.toml"],
  [["public/index.php"], "php-8.4", "found public/index.php"],
  [["package.json", "public"], "node-24", "found package.json"],
  [[], "node-24", "no other template matches"],
])("a project with %j gets %s", async (files, template, because) => {
  for (const file of files) write(file, "");
  expect(await detectTemplate(root)).toEqual({ template, because });
});
