import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Puts stand-ins for `caffeinate` and `systemd-inhibit` into a folder. Like the real ones, they run the command that
 * follows their options. Returns a function that says whether one of them is running.
 */
export function installInhibitors(folder: string): () => boolean {
  const script = [
    "#!/bin/bash",
    "PATH=$PATH:/usr/bin:/bin",
    "while [[ $1 == -* ]]; do shift; done",
    `touch '${folder}/held-'$$`,
    '"$@"',
    `rm '${folder}/held-'$$`,
  ].join("\n");
  for (const name of ["caffeinate", "systemd-inhibit"]) writeFileSync(join(folder, name), script, { mode: 0o755 });
  return () => existsSync(folder) && readdirSync(folder).some((name) => name.startsWith("held-"));
}
