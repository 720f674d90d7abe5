import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { expect, test } from "vitest";
import { assetPath } from "../../src/assets.js";
import { secretsIn } from "../../src/programs/runner/member/risks/secrets.js";

/** An import that is left in the built program, which an import of types alone is not. */
const IMPORT = /(?:^(?:import|export)(?! type)\s[^;"]*?from |^import |\bimport\()"((?:@[^/"]+\/)?[^./"][^/"]*)/gm;

test("each package that the source imports is among the dependencies, so that audits see what ships", () => {
  const imported = readdirSync(assetPath("src"), { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".ts"))
    .flatMap((path) => [...readFileSync(assetPath(`src/${path}`), "utf8").matchAll(IMPORT)])
    .flatMap(([, name]) => (isBuiltin(name) ? [] : name));
  const { dependencies } = JSON.parse(readFileSync(assetPath("package.json"), "utf8"));
  expect(imported).toEqual(expect.arrayContaining(["zod", "@secretlint/core"]));
  expect(imported.filter((name) => !(name in dependencies))).toEqual([]);
});

test("a scan for secrets leaves no measurements behind to fill the runner's memory", async () => {
  await secretsIn("notes.txt", "Nothing here is secret.");
  expect(performance.getEntriesByType("mark").filter(({ name }) => name.includes("@core"))).toEqual([]);
});
