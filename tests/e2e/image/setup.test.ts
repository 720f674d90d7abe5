import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { assetPath } from "../../../src/assets.js";
import { Project } from "../../support/project.js";
import { Uplink } from "../../support/uplink.js";

let uplink: Uplink;
let project: Project;
const config = parse(readFileSync(assetPath("assets/examples/php-app/sandbox.yaml"), "utf8"));

// The example app, which here also needs a Composer package.
beforeAll(async () => {
  uplink = await Uplink.create({ wayOut: true });
  project = await Project.create({ uplink, files: { "greet.php": "<?php function greet() { return 'hello'; }" } });
  const zip = join(project.root, "greet.zip");
  await project.git("archive", "--prefix=acme-hi/", `--output=${zip}`, "HEAD", "greet.php");
  await uplink.start({
    hosts: ["repo.packagist.org", "api.github.com", "codeload.github.com", "docs.acme.example"],
    script: assetPath("tests/e2e/image/packagist.ts"),
    env: { ZIP: readFileSync(zip, "base64") },
  });
  cpSync(assetPath("assets/examples/php-app"), project.path, { recursive: true });
  project.write({ "composer.json": { require: { "acme/greet": "^1" } } });
  project.configure({ ...config, agent: { command: "true" }, network: { allow: ["docs.acme.example inspect"] } });
  await project.commit("Add the app");
  await up();
});
afterAll(async () => {
  await project?.remove();
  await uplink?.remove();
});

async function up() {
  const { code, output } = await project.sandbox(["up", "--no-loop", "--trust"]);
  expect(code, output).toBe(0);
  return output;
}

async function exec(...command: string[]) {
  const { code, stdout, output } = await project.sandbox(["exec", "--", ...command]);
  expect(code, output).toBe(0);
  return stdout.trim();
}

test.each(config.checks)("the example's check $name passes after setup", async ({ run }) => {
  expect(await exec("sh", "-c", run)).toMatch(/2 passed|pass 1/);
});

test("Composer got its package through the proxy, from Packagist and a renamed GitHub repository", async () => {
  expect(await exec("php", "-r", "require 'vendor/autoload.php'; echo greet();")).toBe("hello");
});

test("a second sandbox gets that package without downloading it again", async () => {
  const { code, output } = await project.sandbox(["up", "second", "--no-loop"]);
  expect(code, output).toBe(0);
  const greeting = await project.sandbox(["exec", "second", "--", "cat", "vendor/acme/greet/greet.php"]);
  expect(greeting.stdout).toContain("hello");
  expect((await project.sandbox(["rm", "second"])).code).toBe(0);
});

test("Chromium goes through the proxy, and trusts it for a host that it inspects", async () => {
  const script = `import { chromium } from "playwright-core";
    const browser = await chromium.launch();
    const page = await browser.newPage();
    await page.goto("https://docs.acme.example/");
    console.log(await page.innerText("body"));
    await browser.close();`;
  expect(await exec("node", "--input-type=module", "-e", script)).toBe("hello");
});

test("after `down`, the database is still there and nothing is installed again", async () => {
  await exec("psql", "-c", "create table kept as select 42");
  const stamps = () => exec("stat", "-c", "%y", "vendor/.sandbox-stamp", "node_modules/.sandbox-stamp");
  const before = await stamps();
  expect((await project.sandbox(["down"])).code).toBe(0);
  await up();
  expect(await exec("psql", "-Atc", "table kept")).toBe("42");
  expect(await stamps()).toBe(before);
});

test("a step's warning reaches the user", async () => {
  await exec("sh", "-c", "echo { >~/.claude.json");
  expect(await up()).toContain("was moved to /home/agent/.claude.json.broken");
});

test("a failing step stops the start, and shows its own log", async () => {
  await exec("/usr/lib/postgresql/17/bin/pg_ctl", "stop", "--pgdata", "/data/postgres");
  await exec("sh", "-c", "echo 'nonsense = 1' >>/data/postgres/postgresql.conf");
  const { code, output } = await project.sandbox(["up", "--no-loop"]);
  expect(code).toBe(1);
  expect(output).toMatch(/"postgres" failed.*unrecognized configuration parameter "nonsense"/s);
});
