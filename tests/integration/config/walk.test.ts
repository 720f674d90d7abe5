import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { pathsBelow } from "../../../src/config/walk.js";

test("a walk lists links without entering them, leaves .git out, and keeps to its depth", async () => {
  const root = mkdtempSync(join(tmpdir(), "sandbox-test-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const path of ["a/.env", "a/b/.git", "a/b/one", "a/b/c/two", "a/.GIT/config", "outside/secret"]) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), "");
  }
  symlinkSync("../outside", join(root, "a/link"));

  expect(await pathsBelow(root, "a")).toEqual(["a/.env", "a/b/c/two", "a/b/one", "a/link"]);
  expect(await pathsBelow(root, "a", { depth: 1 })).toEqual(["a/.env", "a/link"]);
  expect(await pathsBelow(root, "a", { depth: 2 })).toEqual(["a/.env", "a/b/one", "a/link"]);
  expect(await pathsBelow(root, ".", { enters: (name) => name !== "a" })).toEqual(["outside/secret"]);
  await expect(pathsBelow(root, "missing")).rejects.toThrow("ENOENT");
});
