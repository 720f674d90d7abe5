import { readFile } from "node:fs/promises";
import { Duplex } from "node:stream";
import { assetPath } from "../assets.js";
import { sha256 } from "../base/hash.js";
import { SOCKET } from "../wire/paths.js";
import type { Process, RunnerConnection } from "./engine.js";

// The runner as a file, and the way to it through a command in its container.

export type RunnerProgram = { content: Buffer; hash: string };

const STDERR_LENGTH = 4_000;

export async function runnerProgram(): Promise<RunnerProgram> {
  const content = await readFile(assetPath("dist/runner.cjs"));
  return { content, hash: sha256(content).slice(0, 16) };
}

/** Joins its stdin and stdout to the runner's socket. With -T, no variable of the image's can make Perl load anything. */
export async function relayCommand(): Promise<string[]> {
  return ["/usr/bin/perl", "-T", "-e", await readFile(assetPath("assets/relay.pl"), "utf8"), SOCKET];
}

/** `remedy` is what to do if the connection ends early. */
export function connectionThrough(exec: Process, remedy: string): RunnerConnection {
  let stderr = "";
  exec.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-STDERR_LENGTH);
  });
  return {
    stream: Duplex.from({ readable: exec.stdout, writable: exec.stdin }),
    explainLoss: () => ({ detail: stderr, remedy }),
    close: async () => exec.detach(),
  };
}
