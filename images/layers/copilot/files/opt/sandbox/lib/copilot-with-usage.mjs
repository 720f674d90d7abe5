// Runs Copilot CLI, and adds the tokens that it has used to its stream as one more event.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";

// npm's launcher passes on no signal, and reports a killed program as a missing one.
const fromPackage = createRequire("/usr/local/lib/node_modules/@github/copilot/");
const program = fromPackage.resolve(`@github/copilot-linux-${process.arch}`);
const folder = mkdtempSync(join(tmpdir(), "copilot-usage-"));
const file = join(folder, "usage.json");

const child = spawn(program, [...process.argv.slice(2), `--usage-output-file=${file}`], { stdio: "inherit" });
const interrupt = () => child.kill("SIGINT");
process.on("SIGINT", interrupt);
const [code, signal] = await once(child, "exit");
process.off("SIGINT", interrupt);

if (existsSync(file)) {
  const { modelMetrics } = JSON.parse(readFileSync(file, "utf8"));
  writeSync(1, `${JSON.stringify({ type: "sandbox.usage", data: { modelMetrics } })}\n`);
}
rmSync(folder, { recursive: true });
if (signal) process.kill(process.pid, signal);
process.exitCode = code;
