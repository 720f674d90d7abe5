import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { execa } from "execa";
import { afterEach, beforeEach, expect } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { labelFilter } from "../../../src/engines/docker/client/connection.js";
import { LABEL } from "../../../src/engines/docker/labels.js";
import { engine, removeLabelled } from "../../support/docker.js";
import { install } from "../../support/install.js";
import { Project } from "../../support/project.js";

const ID_FILE = "my shelf/.git/sandbox/id";
export let user: Project;
const labels = () => ({ [LABEL.repository]: user.read(ID_FILE).trim() });

beforeEach(async () => {
  user = await Project.create();
});
afterEach(async () => {
  if (existsSync(`${user.path}/${ID_FILE}`)) await removeLabelled(labels());
  await user.remove();
});

/** The demo's containers with their states, and its networks, by the last part of their names. */
export async function leftInDocker() {
  const filters = labelFilter(labels());
  const containers = await engine.docker.listContainers({ all: true, filters });
  const networks = await engine.docker.listNetworks({ filters });
  const names = [...containers.map(({ Names, State }) => `${Names[0]} ${State}`), ...networks.map(({ Name }) => Name)];
  return names.map((name) => name.replace(/.*_/, "")).sort();
}

/** A strictly typed program beside the installed package compiles and runs, with no other package there. */
async function expectLibraryIn(cwd: string) {
  const program = 'import { type Options, up } from "sandbox"; const o: Options = {}; console.log(typeof up, o);';
  writeFileSync(`${cwd}/program.mts`, program);
  const types = ["--types", "node", "--typeRoots", assetPath("node_modules/@types")];
  await execa(assetPath("node_modules/.bin/tsc"), ["--strict", "--module", "nodenext", ...types, "program.mts"], {
    cwd,
  });
  expect((await execa(process.execPath, ["program.mjs"], { cwd })).stdout).toBe("function {}");
  expect(readFileSync(`${cwd}/node_modules/sandbox/dist/NOTICES.md`, "utf8")).toMatch(/# zod .*\n\nMIT License/);
}

/** Installs the package as a user would, and runs the demo with it. */
export async function expectDemoFrom(source) {
  const prefix = await install(source, user.root);
  user.cli = `${prefix}/bin/sandbox`;
  await expectLibraryIn(`${prefix}/lib`);

  // Were any of these used, the scripted model would refuse it or never be asked.
  const env = { CLAUDE_CODE_OAUTH_TOKEN: "made-up", ANTHROPIC_BASE_URL: "https://gateway.invalid" };
  const { code, stdout, output } = await user.sandbox(["demo", "my shelf"], { env });

  expect(code, output).toBe(0);
  expect(stdout).toMatch(/^The model in this demo is scripted/);
  expect(output).not.toContain("billed");
  expect(stdout).toMatch(/denied.*snippets\.example\.com.*FAIL {2}a search ignores case.*attempt 2.*needs ILIKE/s);
  const git = (...args: string[]) => user.git("-C", "my shelf", ...args);
  expect((await git("log", "--reverse", "--format=%s", "main..sandbox/main")).split("\n")).toEqual([
    "Refuse a book without a title",
    "Search the shelf by title or author",
    "Mark a book as read",
  ]);
  expect((await git("show", "sandbox/main:prd.json")).match(/"passes": true/g)).toHaveLength(3);
  expect(await git("status", "--porcelain")).toBe("");
  expect(await leftInDocker()).toEqual(["agent exited", "checker exited", "network", "proxy exited"]);

  // The commands that it names work.
  const commands = stdout.slice(stdout.lastIndexOf("\n  cd "));
  const newShell = {
    env: { PATH: `${prefix}/bin:${process.env.PATH}`, HOME: user.home, DOCKER_CONFIG: user.env.DOCKER_CONFIG },
    extendEnv: false,
  };
  const shown = await execa("bash", ["-ec", commands], newShell);
  expect(shown.stdout).toContain("tests/browser/read.test.js");
  expect(shown.stdout).toContain("I want to mark a book as read");
  expect(await leftInDocker()).toEqual([]);
}
