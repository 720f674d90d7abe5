import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Readable, type Writable } from "node:stream";
import { SandboxError } from "../../../base/errors.js";
import { WORKSPACE } from "../../../wire/paths.js";
import { DiskFull, ranOutOfDisk } from "../monitor/disk.js";
import { headAndTail } from "./command.js";
import { BASE_ENV, describeExit, withHighOomScore } from "./spawn.js";

export type ToolOptions = {
  input?: string | Buffer | Readable;
  /** Takes stdout, which is then not kept. */
  output?: Writable;
  /** A variable whose value is undefined is left out. */
  env?: Record<string, string | undefined>;
  /** Only for the coordinator's own repository, which no agent can reach. */
  asRoot?: boolean;
  cwd?: string;
  /** The exit statuses that are answers. Any other is a failure. */
  accept?: number[];
  /** Kills it. */
  signal?: AbortSignal;
};

export type ToolResult = { code: number; stdout: Buffer; stderr: string; cut: boolean };

const DEADLINE_MS = 30 * 60_000;
const MAX_OUTPUT_BYTES = 32 * 2 ** 20;

/** With these, Node drops root's groups and capabilities itself, which spares a program. A mounted tree changes them. */
function agentIds(): { uid: number; gid: number } {
  const [, uid, gid] = /^agent:[^:]*:([1-9]\d*):(\d+):/m.exec(readFileSync("/etc/passwd", "utf8")) ?? [];
  if (!uid || !gid) throw new SandboxError("the image has no user `agent` apart from root");
  return { uid: Number(uid), gid: Number(gid) };
}

/**
 * Runs one of the runner's own commands in the workspace. It runs as `agent`, because the agent controls what is
 * there: a link or a git setting must not lead root anywhere.
 */
export async function runTool(
  argv: string[],
  { input, output, env, cwd = WORKSPACE, accept = [0], signal, asRoot }: ToolOptions = {},
): Promise<ToolResult> {
  const child = spawn(...withHighOomScore(["/usr/bin/env", "-C", cwd, ...argv]), {
    ...(asRoot ? {} : agentIds()),
    env: { ...BASE_ENV, ...env },
    timeout: DEADLINE_MS,
    signal,
    killSignal: "SIGKILL",
  });
  const chunks: Buffer[] = [];
  let size = 0;
  const stderr = headAndTail(1_000, 3_000);
  child.stderr.on("data", stderr.add);
  // With its reader gone, as on a full disk or in a fetch that was killed, it would wait for ever to write the rest.
  const hangUp = () => child.stdout.destroy();
  if (output) child.stdout.pipe(output, { end: false }).once("close", hangUp);
  else {
    child.stdout.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_OUTPUT_BYTES) chunks.push(chunk);
    });
  }
  // A program that exits before it has read its input says why itself.
  child.stdin.on("error", () => child.stdin.destroy());
  if (input instanceof Readable) input.on("close", () => child.stdin.end()).pipe(child.stdin);
  else child.stdin.end(input);

  await once(child, "close").finally(() => output?.off("close", hangUp));
  const code = child.exitCode;
  if (code === null || !accept.includes(code)) {
    if (ranOutOfDisk() || stderr.text().includes("No space left on device")) throw new DiskFull();
    const why = describeExit({ code, signal: child.signalCode });
    throw new SandboxError(
      `"${argv.slice(0, 2).join(" ")}" failed in the ${asRoot ? "sandbox" : "workspace"} (${why})`,
      {
        detail: stderr.text(),
      },
    );
  }
  return { code, stdout: Buffer.concat(chunks), stderr: stderr.text(), cut: size > MAX_OUTPUT_BYTES };
}
