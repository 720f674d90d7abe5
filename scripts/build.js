// Bundles the programs into dist/. With --types, also writes the library's declarations.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { noticesFor } from "./notices.js";

const common = {
  bundle: true,
  platform: "node",
  mainFields: ["module", "main"],
  logLevel: "warning",
  metafile: true,
  outdir: "dist",
};

// Bundled CommonJS packages expect `require`, `__filename` and `__dirname`, which a module lacks.
const asModule = {
  format: "esm",
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  define: { __filename: "import.meta.filename", __dirname: "import.meta.dirname" },
};

// The host's programs are bundled too: loaded from node_modules, `--help` and `ls` take nearly twice as long.
// dockerode's ssh client tries two native add-ons, and works without them.
const onHost = { ...common, ...asModule, target: "node20", external: ["*.node", "cpu-features"] };
// A container has no node_modules of ours, so each of its programs is one file with its packages inside.
const inContainer = { ...common, target: "node24" };

rmSync("dist", { recursive: true, force: true });
const builds = await Promise.all([
  build({
    ...onHost,
    entryPoints: {
      main: "src/programs/cli/main.ts",
      index: "src/index.ts",
      "await-run": "src/programs/await-run/main.ts",
      "json-schema": "scripts/json-schema.ts",
    },
    splitting: true,
  }),
  build({
    ...inContainer,
    entryPoints: { runner: "src/programs/runner/main.ts" },
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    minifyWhitespace: true,
    lineLimit: 200,
  }),
  build({
    ...inContainer,
    ...asModule,
    entryPoints: {
      control: "src/programs/compose-control/main.ts",
      "scripted-model": "src/programs/scripted-model/main.ts",
    },
    outExtension: { ".js": ".mjs" },
  }),
  build({ ...common, entryPoints: { cli: "scripts/bin.js" }, format: "esm" }),
]);
writeFileSync("dist/NOTICES.md", `${noticesFor(builds)}\n`);
const { configJsonSchema } = await import("../dist/json-schema.js");
writeFileSync("dist/sandbox.schema.json", `${JSON.stringify(await configJsonSchema(), null, 2)}\n`);
if (process.argv.includes("--types")) {
  execFileSync("node_modules/.bin/tsc", ["--project", "tsconfig.types.json"], { stdio: "inherit" });
}
