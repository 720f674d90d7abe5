import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { failuresIn, headAndTail } from "../../../src/programs/runner/process/command.js";
import { excerpt } from "../../../src/run/checks/excerpt.js";

const repeated = (row: (n: number) => string, times = 60) => Array.from({ length: times }, (_, n) => row(n)).join("\n");
const BEFORE = repeated((n) => `compiled module ${n}`);
const AFTER = `${repeated((n) => `    at frame${n} (/workspace/node_modules/x/index.js:${n}:1)`)}\n${repeated((n) => ` src/file${n}.js | 100 | 100`)}`;

test.each([
  ["Jest", "  ● cart › rounds the VAT\n\n    Expected: 2\n    Received: 3", "Received: 3"],
  ["Mocha", "  1 failing\n\n  1) cart\n       rounds the VAT:\n     AssertionError: 3 == 2", "3 == 2"],
  ["tap", "    not ok 4 - rounds the VAT\n      ---\n      expected: 2\n      ...", "expected: 2"],
  ["PHPUnit", "There was 1 failure:\n\n1) CartTest::rounds the VAT\nFailed asserting that 3 is 2.", "3 is 2"],
  ["Pest", "   FAILED  Tests\\CartTest > it rounds the VAT\n  Failed asserting that 3 is 2.", "3 is 2"],
  ["pytest", "_______ rounds the VAT _______\n\n>       assert vat() == 2\nE       assert 3 == 2", "3 == 2"],
  ["go test", "--- FAIL: TestCart/rounds the VAT (0.00s)\n    cart_test.go:9: got 3", "got 3"],
  ["tsc", "rounds the VAT.ts(3,7): error TS2322: Type 'string' is not assignable", "TS2322"],
  ["a coloured workspace", "shop:test: \x1b[31m FAIL \x1b[39m cart > rounds the VAT\nshop:test: got 3", "got 3"],
])("an excerpt of %s names the failing test and the reason", (_, failure, reason) => {
  const shown = excerpt(`${BEFORE}\n${failure}\n${AFTER}`, 10);
  expect(shown).toContain("rounds the VAT");
  expect(shown).toContain(reason);
  expect(shown).not.toContain("at frame");
  expect(shown.split("\n")).toHaveLength(11);
});

test.each([
  ["node:test", ["--test", "--test-reporter=tap"]],
  ["node:test", ["--test", "--test-reporter=spec"]],
  ["vitest", [assetPath("node_modules/vitest/vitest.mjs"), "run", "--reporter=verbose"]],
])("so does an excerpt of the real %s %j", { timeout: 120_000 }, (runner, args) => {
  const folder = mkdtempSync(join(tmpdir(), "excerpt-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const passes = repeated((n) => `test("passes ${n}", () => {});`);
  const failing = 'test("rounds the VAT", () => { throw new Error("one cent is missing"); });';
  writeFileSync(join(folder, "cart.test.mjs"), `import { test } from "${runner}";\n${passes}\n${failing}\n${passes}\n`);
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: folder, env: {}, encoding: "utf8" });
  expect(status).toBe(1);
  expect(excerpt(stdout + stderr, 10)).toMatch(/rounds the VAT.*one cent is missing/s);
});

test("with no test to name, an excerpt is the end of the output without its stack trace", () => {
  const trace = repeated((n) => `    at frame${n} (/workspace/index.js:${n}:1)`);
  expect(excerpt(`${BEFORE}\nError: no config\n${trace}`, 2)).toBe(
    "… 119 lines besides these\ncompiled module 59\nError: no config",
  );
});

test("a test that is expected to fail is not named", () => {
  expect(excerpt(`not ok 1 - later # TODO\n${BEFORE}`, 5)).not.toContain("later");
});

test("a failure in the middle of a long output outlasts the cut, however the output is split", () => {
  const [output, failures] = [headAndTail(100, 100), failuresIn(1_000)];
  for (const byte of Buffer.from(`${BEFORE}\n✖ rounds the VAT\n✔ adds\n${BEFORE}\n`)) {
    output.add(Buffer.of(byte));
    failures.add(Buffer.of(byte));
  }
  expect(output.text()).not.toContain("VAT");
  expect(output.text(failures.lines)).toContain("\n✖ rounds the VAT\n");
});
