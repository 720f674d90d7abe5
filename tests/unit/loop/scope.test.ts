import { expect, test } from "vitest";
import { asGlob } from "../../../src/config/checks.js";
import { globMatcher } from "../../../src/run/checks/scope.js";

test.each([
  [["**/*.php"], "index.php", true],
  [["*.php"], "app/Models/User.php", true],
  [["*.php"], "app.js", false],
  [["resources/"], "resources/js/app.js", true],
  [["./src/*.ts"], "lib/src/a.ts", false],
  [["**/*.yml"], ".github/workflows/ci.yml", true],
  [["src/**", "!*.md"], "src/notes.md", false],
  [["!docs/**"], "src/a.ts", true],
  [[], "anything", false],
])("%j covers %s: %s", (patterns, path, covered) => {
  expect(globMatcher(patterns.map((pattern) => asGlob({ root: import.meta.dirname }, pattern)))(path)).toBe(covered);
});
