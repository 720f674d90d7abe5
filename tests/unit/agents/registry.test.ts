import { readdirSync, readFileSync } from "node:fs";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { AGENTS } from "../../../src/agents/registry.js";
import { assetPath } from "../../../src/assets.js";
import { loadBase, loadLayer } from "../../../src/image/layers.js";
import { PROVIDERS } from "../../../src/providers/registry.js";

const programs = AGENTS.filter(({ npmPackage }) => npmPackage);

test("only their own folders, and the demo, name an agent or a provider's variables", () => {
  const names = programs.map(({ name }) => name).join("|");
  const prefixes = PROVIDERS.flatMap(({ variablePrefixes }) => variablePrefixes).join("|");
  const mention = new RegExp(`["'\`](${names})["'\`]|\\b(${prefixes})`);
  const found = readdirSync(assetPath("src"), { recursive: true })
    .filter((path) => path.endsWith(".ts"))
    .filter((path) => mention.test(readFileSync(assetPath(`src/${path}`), "utf8")));
  expect(found).toContain("agents/codex/description.ts");
  expect(found.filter((path) => !/^((agents|providers)\/[^/]+|controller\/demo)\//.test(path))).toEqual([]);
});

test.each(programs)("the layer of $name installs its package and its program", async ({ name, layer, npmPackage }) => {
  const { npm, programs } = await (layer ? loadLayer(layer) : loadBase());
  expect(npm).toContainEqual(expect.stringContaining(`${npmPackage}@`));
  expect(programs).toContain(name);
});

test("importing the registry loads no adapter", async () => {
  const entry = "src/agents/registry.ts";
  const options = { absWorkingDir: assetPath("."), bundle: true, write: false, packages: "external" };
  const { metafile } = await build({ ...options, entryPoints: [entry], platform: "node", metafile: true });
  const loaded = new Set([entry]);
  for (const path of loaded) {
    for (const next of metafile.inputs[path].imports) {
      if (next.kind === "import-statement" && !next.external) loaded.add(next.path);
    }
  }
  const ofAgents = [...loaded].filter((path) => path.startsWith("src/agents/") && path !== entry);
  expect(ofAgents.sort()).toEqual(AGENTS.map(({ name }) => `src/agents/${name}/description.ts`).sort());
});
