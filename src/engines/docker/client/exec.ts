import { type Duplex, PassThrough, Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { ExecCreateOptions } from "dockerode";
import { SandboxError } from "../../../base/errors.js";
import type { Process, TerminalSize } from "../../engine.js";
import { type ExecResult, runToEnd } from "../../process.js";
import { type DockerClient, ignoreStatus } from "./connection.js";

export type ExecOptions = {
  argv: string[];
  user?: string;
  cwd?: string;
  env?: Record<string, string>;
  tty?: boolean;
  /** Engines before 23 pass this over, and need a `resize`. */
  size?: TerminalSize;
};

const EXIT_CODE_DEADLINE_MS = 10_000;
const START_DEADLINE_MS = 20_000;

export async function startExec(client: DockerClient, container: string, options: ExecOptions): Promise<Process> {
  const { argv, user, cwd, env = {}, tty = false, size } = options;
  const body: ExecCreateOptions = {
    Cmd: argv,
    User: user,
    WorkingDir: cwd,
    Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
    Tty: tty,
    ConsoleSize: size && [size.rows, size.columns],
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
  };
  const request = { ...body, _query: {}, _body: body };
  const exec = await client.docker.getContainer(container).exec(request);
  const socket: Duplex = await exec.start({ hijack: true, stdin: true, Tty: tty });

  // An exec that starts just as its container dies can stay stuck in the engine, with its connection open.
  const heardBefore = bytesRead(socket);
  const watchdog = setTimeout(async () => {
    if (bytesRead(socket) > heardBefore) return;
    const [found] = await Promise.allSettled([exec.inspect({ abortSignal: AbortSignal.timeout(START_DEADLINE_MS) })]);
    if (found.status === "rejected" || !found.value.Pid) socket.destroy();
  }, START_DEADLINE_MS).unref();
  socket.once("close", () => clearTimeout(watchdog));

  return {
    stdin: socket,
    ...(tty ? { stdout: socket, stderr: Readable.from([]) } : splitFrames(socket)),
    // The engine may learn the code only a moment after the output ends.
    async exitCode() {
      const deadline = Date.now() + EXIT_CODE_DEADLINE_MS;
      while (Date.now() < deadline) {
        const { ExitCode, Running } = await exec.inspect({ abortSignal: AbortSignal.timeout(START_DEADLINE_MS) });
        if (ExitCode !== null && !Running) return ExitCode;
        await sleep(10);
      }
      throw new SandboxError(`lost the connection to ${argv[0]} in ${container}`);
    },
    async resize({ rows, columns }) {
      // The process may have ended by now.
      await ignoreStatus([404, 409, 500], exec.resize({ h: rows, w: columns }));
    },
    detach: () => void socket.destroy(),
  };
}

function bytesRead(socket: Duplex): number {
  return "bytesRead" in socket ? Number(socket.bytesRead) : 0;
}

export async function runExec(
  client: DockerClient,
  container: string,
  options: ExecOptions & { input?: Buffer | string },
): Promise<ExecResult> {
  return runToEnd(await startExec(client, container, options), options.input);
}

const HEADER_BYTES = 8;
const STDERR = 2;

/**
 * Splits the engine's multiplexed stream into its two outputs. Unlike dockerode's `demuxStream`, it holds the source
 * back while a reader is slow. A broken connection ends both; the caller learns of it by the exit code.
 */
export function splitFrames(source: Readable): { stdout: Readable; stderr: Readable } {
  const stdout = new PassThrough();
  const stderr = new PassThrough();
  const full = new Set<PassThrough>();
  let header = Buffer.alloc(0);
  let target = stdout;
  let owed = 0;

  source.on("data", (chunk: Buffer) => {
    for (let rest = chunk; rest.length > 0; ) {
      const part = rest.subarray(0, owed > 0 ? owed : HEADER_BYTES - header.length);
      rest = rest.subarray(part.length);
      if (owed > 0) {
        owed -= part.length;
        if (!target.destroyed && !target.write(part)) full.add(target);
        continue;
      }
      header = Buffer.concat([header, part]);
      if (header.length < HEADER_BYTES) continue;
      target = header[0] === STDERR ? stderr : stdout;
      owed = header.readUInt32BE(4);
      header = Buffer.alloc(0);
    }
    if (full.size > 0) source.pause();
  });

  for (const output of [stdout, stderr]) {
    const release = () => full.delete(output) && full.size === 0 && source.resume();
    output.on("drain", release).on("close", release);
    for (const event of ["end", "error", "close"]) source.on(event, () => output.end());
  }
  return { stdout, stderr };
}
