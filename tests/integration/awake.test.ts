import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { assetPath } from "../../src/assets.js";
import { installInhibitors } from "../support/inhibitors.js";

/** A program that stays awake and then does `rest`, and a folder that is all of its PATH. */
function controller(rest: string) {
  const folder = mkdtempSync(join(tmpdir(), "sandbox-awake-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  const contents = `import { stayAwake } from "./keep-awake.ts"; stayAwake(); ${rest}`;
  const outfile = join(folder, "main.mjs");
  buildSync({
    stdin: { contents, resolveDir: assetPath("src/controller/sandbox") },
    bundle: true,
    platform: "node",
    format: "esm",
    outfile,
  });
  return { outfile, install: () => installInhibitors(folder), env: { PATH: folder } };
}

test("the machine stays awake through a Ctrl-C, and no longer once the controller is killed", async () => {
  const { outfile, install, env } = controller('process.on("SIGINT", () => console.log("on")); process.stdin.resume()');
  const isHeld = install();
  const child = spawn(process.execPath, [outfile], { env, detached: true });
  onTestFinished(() => void child.kill("SIGKILL"));
  await vi.waitFor(() => expect(isHeld()).toBe(true), 20_000);
  process.kill(-child.pid, "SIGINT");
  await once(child.stdout, "data");
  expect(isHeld()).toBe(true);
  child.kill("SIGKILL");
  await vi.waitFor(() => expect(isHeld()).toBe(false), 20_000);
});

test("it holds no exit up, and says nothing where the system has no way", async () => {
  const { outfile, install, env } = controller("");
  const run = () => execa(process.execPath, [outfile], { env, extendEnv: false, all: true, timeout: 10_000 });
  expect((await run()).all).toBe("");
  install();
  expect((await run()).all).toBe("");
});
