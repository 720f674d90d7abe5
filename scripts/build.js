// Bundles the programs into dist/. With --types, also writes the library's declarations.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { noticesFor } from "./notices.js";
import { onDemand } from "./on-demand.js";

// With their dependencies inside, the programs start several times faster than from node_modules, and the
// package installs nothing else.
const common = {
  bundle: true,
  platform: "node",
  format: "esm",
  mainFields: ["module", "main"],
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  define: { __filename: "import.meta.filename" },
  logLevel: "warning",
  metafile: true,
  outdir: "dist",
};

// dockerode loads gRPC for BuildKit sessions and an ssh client of its own. We use neither, and they are most of it.
const withoutUnusedTransports = {
  name: "without-unused-transports",
  setup(bundler) {
    bundler.onLoad({ filter: /node_modules.(dockerode.lib.(session|buildkit)|docker-modem.lib.ssh)\.js$/ }, () => ({
      contents: "module.exports = {};",
    }));
  },
};

// secretlint's profiler keeps every measurement for ever, which over a night would fill the runner's memory.
const withoutProfiler = {
  name: "without-profiler",
  setup(bundler) {
    bundler.onLoad({ filter: /node_modules.@secretlint.profiler./ }, () => ({
      contents: "export const secretLintProfiler = { mark() {} };",
    }));
  },
};

// One file that starts quickly. `require` spares the modules that an `import` of Node's own would load.
const asScript = {
  format: "cjs",
  supported: { "dynamic-import": false, "template-literal": false },
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: "none",
};

/** ASCII is read three times as fast. With no comment and no raw template left, all else is in regular expressions. */
function toAscii(file) {
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  writeFileSync(file, readFileSync(file, "utf8").replace(/[\x80-\uffff]/g, escaped));
}

const onHost = { ...common, target: "node20", plugins: [withoutUnusedTransports] };
const inContainer = { ...common, target: "node24", outExtension: { ".js": ".mjs" } };
// As a plain script, the runner also spares Node its loader for modules.
const runner = { ...inContainer, ...asScript, outExtension: { ".js": ".cjs" }, banner: {}, define: {} };
const packages = [];

rmSync("dist", { recursive: true, force: true });
const builds = await Promise.all([
  build({
    ...onHost,
    entryPoints: {
      main: "src/programs/cli/main.ts",
      index: "src/index.ts",
      "await-run": "src/programs/await-run/main.ts",
      "json-schema": "src/config/json-schema.ts",
    },
    splitting: true,
  }),
  // The command once more, as the script whose compiled code src/cli/launch.ts keeps.
  build({
    ...onHost,
    ...asScript,
    entryPoints: { main: "src/programs/cli/main.ts" },
    outExtension: { ".js": ".cjs" },
    banner: { js: '(function (require, moduleUrl, __filename) { "use strict";' },
    footer: { js: "})" },
    define: { "import.meta.url": "moduleUrl" },
  }),
  build({
    ...runner,
    entryPoints: { runner: "src/programs/runner/main.ts" },
    plugins: [onDemand(["undici", "yaml"], runner, packages), withoutProfiler],
  }),
  build({
    ...inContainer,
    entryPoints: {
      control: "src/programs/compose-control/main.ts",
      "scripted-model": "src/programs/scripted-model/main.ts",
    },
  }),
]);
for (const file of ["dist/main.cjs", "dist/runner.cjs"]) toAscii(file);
const hash = createHash("sha256").update(readFileSync("dist/main.cjs")).digest("hex").slice(0, 16);
await build({
  ...common,
  entryPoints: { launch: "src/programs/cli/launch.ts" },
  banner: {},
  define: { BUILD: `"${hash}"` },
});
await build({ ...common, entryPoints: { cli: "scripts/bin.js" }, banner: {}, define: {} });
writeFileSync("dist/NOTICES.md", `${noticesFor([...builds, ...packages])}\n`);
const { configJsonSchema } = await import("../dist/json-schema.js");
writeFileSync("dist/sandbox.schema.json", `${JSON.stringify(await configJsonSchema(), null, 2)}\n`);
if (process.argv.includes("--types")) {
  execFileSync("node_modules/.bin/tsc", ["--project", "tsconfig.types.json"], { stdio: "inherit" });
}
