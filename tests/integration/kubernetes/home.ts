import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";

/** A home folder with these files, for one test. An object is written as YAML. Gives an environment that has only it. */
export function homeWith(files: Record<string, string | Buffer | object>) {
  const HOME = mkdtempSync(join(tmpdir(), "sandbox-home-"));
  onTestFinished(() => rmSync(HOME, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(HOME, name)), { recursive: true });
    const bytes = typeof content === "string" || Buffer.isBuffer(content) ? content : stringify(content);
    writeFileSync(join(HOME, name), bytes, { mode: 0o755 });
  }
  return { HOME, PATH: process.env.PATH };
}
