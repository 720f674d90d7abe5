import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { configJsonSchema, keyDescriptions, keysOf, undescribedJsonSchema } from "../../../scripts/json-schema.js";
import { commandsPage } from "../../../scripts/reference/commands.js";
import { configurationPage } from "../../../scripts/reference/configuration.js";
import { assetPath } from "../../../src/assets.js";
import { limitsOf } from "../../../src/config/agents.js";
import { settingsSchema } from "../../../src/config/schema.js";

// `npm run docs` runs this file with --update, which writes both pages.
const STALE = "The page is stale. Run: npm run docs";

test("the page of commands says what --help says", async () => {
  await expect(commandsPage(), STALE).toMatchFileSnapshot(assetPath("docs/reference/commands.md"));
});

test("the page on configuration lists the keys of the schema", async () => {
  const path = assetPath("docs/reference/configuration.md");
  await expect(await configurationPage(readFileSync(path, "utf8")), STALE).toMatchFileSnapshot(path);
});

test("every key of sandbox.yaml has a description, and every description has a key", async () => {
  // A network rule can be written as an object. The page on the network describes its fields, once.
  const isFieldOfRule = (key: string) => /^(network\.(allow|remove|inspect)|secrets\.NAME\.host)\./.test(key);
  const keys = new Set(keysOf(await undescribedJsonSchema()).map(([key]) => key));
  expect(Object.keys(await keyDescriptions()).sort()).toEqual([...keys].filter((key) => !isFieldOfRule(key)).sort());
});

test("an editor shows a key's meaning, range and default, without links to the docs", async () => {
  const described = new Map(keysOf(await configJsonSchema()));
  expect(described.get("limits.attempts").description).toMatch(/is blocked\. .* from 1 to 1000\. Default: `3`\.$/);
  expect(described.get("image.repository").description).toBe("Where images are pulled from and pushed to.");
});

test("the limits' documented defaults are the ones that a run gets", async () => {
  const documented = Object.entries(await keyDescriptions())
    .filter(([key, description]) => key.startsWith("limits.") && description.default)
    .map(([key, description]) => [key.replace("limits.", ""), description.default.replaceAll("`", "")]);
  const { limits } = settingsSchema({ templates: [], layers: [] }).parse({ limits: Object.fromEntries(documented) });
  expect(limits).toEqual({ ...limitsOf({}), extraUsage: false });
});
