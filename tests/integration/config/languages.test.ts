import { expect, test } from "vitest";
import { admits, RELEASES } from "../../../src/config/toolchain/languages.js";
import { loadLayer } from "../../../src/image/layers.js";
import { planOf, projectWith, TASKS } from "./planning.js";

test.each([
  ["^8.2", true],
  ["~8.2", true],
  ["~8.3.0", false],
  [">= 8.1, < 8.4", false],
  [">=8.1 <8.5", true],
  ["^7.4|^8.0", true],
  ["8.2.* || 8.3.*", false],
  [">8.4", true],
  ["^8.5@dev", false],
  ["8.4.1", true],
  ["*", true],
  ["latest", undefined],
])("whether Composer's %s admits PHP 8.4: %s", (constraint, expected) => {
  expect(admits(constraint, "8.4", "composer")).toBe(expected);
});

test.each([
  ["~=3.11", true],
  ["~=3.11.2", false],
  ["~3.11", false],
  ["==3.13.*", true],
  [">=3.9, !=3.13.*", false],
  [">=3.9,!=3.13.1,<4", true],
  [">=3.14.0rc1", false],
])("whether %s admits Python 3.13: %s", (constraint, expected) => {
  expect(admits(constraint, "3.13", "python")).toBe(expected);
});

test.each(Object.entries(RELEASES))("the layer %s has release %s", async (layer, release) => {
  expect((await loadLayer(layer)).description).toContain(` ${release},`);
});

async function noticesOf(files: Record<string, string | object>) {
  const { notices } = await planOf(await projectWith({ ...TASKS, ...files }));
  return notices.map(({ type, text }) => `${type}: ${text}`).filter((line) => /asks for (PHP|Python|Go)/.test(line));
}

test.each([
  [
    { "composer.json": { require: { php: "^8.5" } } },
    /^warning: .*PHP \^8\.5 \(composer\.json\).*8\.4.*likely to fail/,
  ],
  [{ "composer.json": { config: { platform: { php: "8.3.0" } } } }, /8\.3\.0 \(config\.platform.*which the run uses/],
  [{ "composer.json": "{", ".php-version": "\ufeff8.3\r\n" }, /PHP 8\.3 \(\.php-version\)/],
  [{ "index.php": "", ".tool-versions": "nodejs 24\nphp 8.2.9 # ours\n" }, /PHP 8\.2\.9 \(\.tool-versions\)/],
  [{ "pyproject.toml": '[project]\nrequires-python = ">=3.14"' }, /Python >=3\.14 .*likely to fail/],
  [{ "pyproject.toml": '[tool.poetry.dependencies]\npython = "~3.11"' }, /Python ~3\.11 /],
  [{ "setup.py": "", ".python-version": "3.11.9\n" }, /Python 3\.11\.9 .*which the run uses/],
  [{ "go.mod": "module a\ngo 1.22\ntoolchain go1.26.1 // ours\n" }, /^info: go\.mod asks for Go 1\.26\.1.*downloads/],
  [{ "go.mod": "go 1.26\n", "sandbox.yaml": "env: {GOTOOLCHAIN: local}" }, /^warning: .*1\.26\.0.*GOTOOLCHAIN/],
  [{ "go.mod": "go 1.22\n", ".tool-versions": "golang 1.22.3" }, /^warning: .*GOTOOLCHAIN: go1\.22\.3/],
])("the plan names the release that %j pins", async (files, expected) => {
  expect(await noticesOf(files)).toEqual([expect.stringMatching(expected)]);
});

test.each([
  { "composer.json": { require: { php: "^8.2" }, config: { platform: { php: false } } }, ".php-version": "8.4" },
  { "pyproject.toml": '[project]\nrequires-python = ">=3.9"', ".python-version": "system" },
  { "go.mod": "go 1.21\ntoolchain go1.22.3\n" },
  { "index.php": "", ".php-version": "8.3", "sandbox.yaml": "layers: [./php-8.3]", "php-8.3/layer.yaml": "{}" },
  { "package.json": {}, ".python-version": "3.9" },
])("the plan says nothing of %j", async (files) => {
  expect(await noticesOf(files)).toEqual([]);
});
