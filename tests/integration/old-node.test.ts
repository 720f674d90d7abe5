import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../src/assets.js";

/** Runs a program with a Node that gives this version as its own. */
function onNode(version: string, program: string, ...args: string[]) {
  const folder = mkdtempSync(join(tmpdir(), "sandbox-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const preload = join(folder, "version.cjs");
  writeFileSync(preload, `Object.defineProperty(process.versions, "node", { value: "${version}" });`);
  return execa(assetPath(program), args, { env: { NODE_OPTIONS: `--require "${preload}"` }, reject: false });
}

test.each([
  ["18.19.1", "scripts/bootstrap"],
  ["18.19.1", "scripts/prepare"],
  ["18.19.1", "dist/cli.js"],
  ["20.18.0", "dist/cli.js"],
  ["21.7.3", "dist/cli.js"],
  ["22.2.0", "dist/cli.js"],
])("Node %s is named as too old by %s, with a way to get another", async (version, program) => {
  const { exitCode, stderr } = await onNode(version, program, "--version");
  expect(exitCode).toBe(1);
  expect(stderr.split("\n")).toEqual([
    expect.stringContaining(`and this is Node ${version}`),
    expect.stringContaining("nodejs.org"),
  ]);
});

test.each(["20.18.1", "20.19.0", "22.3.0", "24.0.0"])("the command runs on Node %s", async (version) => {
  expect(await onNode(version, "dist/cli.js", "--version")).toMatchObject({ exitCode: 0, stderr: "" });
});
