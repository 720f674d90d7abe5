import { PassThrough, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import WebSocket from "ws";
import * as z from "zod";
import { SandboxError } from "../../../base/errors.js";
import { parseJson } from "../../../base/json.js";
import type { Process, TerminalSize } from "../../engine.js";
import { type ExecResult, runToEnd } from "../../process.js";
import { ApiError, type Client, unreachable } from "./connection.js";
import { collectionPath } from "./objects.js";

export type ExecOptions = { pod: string; container: string; argv: string[]; terminal?: TerminalSize | undefined };

/** From this version on, stdin can be closed while the output goes on. Each message starts with its channel. */
const PROTOCOL = "v5.channel.k8s.io";
const CHANNEL = { stdin: 0, stdout: 1, stderr: 2, status: 3, resize: 4, close: 255 };

/** The API server drops the connection for a message that is much larger. */
const MESSAGE_BYTES = 64 * 1024;
const OUTPUT_BYTES = 1024 * 1024;
const START_DEADLINE_MS = 30_000;
/** A load balancer closes a connection that is quiet, and after a laptop's sleep a dead one would look like that. */
const PING_MS = 20_000;

const statusSchema = z.object({
  status: z.string(),
  message: z.string().optional(),
  details: z.object({ causes: z.array(z.object({ reason: z.string().optional(), message: z.string() })) }).optional(),
});

/** Starts a command as the container's own user. Both directions go at the pace of their reader. */
export async function startExec(client: Client, options: ExecOptions): Promise<Process> {
  const { pod, container, argv, terminal } = options;
  const query = new URLSearchParams({
    container,
    stdin: "true",
    stdout: "true",
    [terminal ? "tty" : "stderr"]: "true",
  });
  for (const word of argv) query.append("command", word);
  const url = `${client.server}${collectionPath(client, "Pod")}/${pod}/exec?${query}`;
  const { headers, agent, ca, cert, key, servername, rejectUnauthorized } = await client.options();
  const tls = { agent, ca, cert, key, rejectUnauthorized, ...(servername && { servername }) };
  const socket = new WebSocket(url, PROTOCOL, { ...tls, headers, perMessageDeflate: false });
  // Output may arrive together with the handshake's answer, so its listeners come first.
  const output = readOutput(socket);
  await opened(client, socket);
  keepAlive(socket);

  const resize = async ({ rows, columns }: TerminalSize) =>
    send(socket, CHANNEL.resize, Buffer.from(JSON.stringify({ Width: columns, Height: rows })));
  if (terminal) await resize(terminal);
  return {
    stdin: inputOf(socket),
    stdout: output.stdout,
    stderr: output.stderr,
    async exitCode() {
      const status = statusSchema.safeParse(parseJson(await output.status)).data;
      if (status?.status === "Success") return 0;
      const code = status?.details?.causes.find(({ reason }) => reason === "ExitCode")?.message;
      if (code) return Number(code);
      throw new SandboxError(`lost the connection to a command in the pod ${pod}`, { detail: status?.message });
    },
    resize,
    detach: () => socket.terminate(),
  };
}

function opened({ server }: Client, socket: WebSocket): Promise<void> {
  const timer = setTimeout(() => socket.terminate(), START_DEADLINE_MS);
  return new Promise<void>((resolve, reject) => {
    socket.once("open", resolve);
    // Once it is open, an error also closes it, and the caller learns of that by the exit code.
    socket.on("error", (error) => reject(unreachable(server, error)));
    socket.once("unexpected-response", (_, response) => {
      text(response)
        .then((body) => reject(new ApiError(response.statusCode ?? 0, body)), reject)
        .finally(() => socket.terminate());
    });
  }).finally(() => clearTimeout(timer));
}

/** A socket that has closed takes nothing more, and that is no error of the writer's. */
function send(socket: WebSocket, channel: number, data: Buffer): Promise<void> {
  return new Promise((resolve) => socket.send(Buffer.concat([Buffer.of(channel), data]), () => resolve()));
}

function inputOf(socket: WebSocket): Writable {
  const sendAll = async (data: Buffer) => {
    for (let start = 0; start < data.length; start += MESSAGE_BYTES) {
      await send(socket, CHANNEL.stdin, data.subarray(start, start + MESSAGE_BYTES));
    }
  };
  return new Writable({
    writev: (chunks, done) => void sendAll(Buffer.concat(chunks.map(({ chunk }) => chunk))).then(() => done()),
    final: (done) => void send(socket, CHANNEL.close, Buffer.of(CHANNEL.stdin)).then(() => done()),
  });
}

function readOutput(socket: WebSocket) {
  const stdout = new PassThrough({ highWaterMark: OUTPUT_BYTES });
  const stderr = new PassThrough();
  const full = new Set<PassThrough>();
  let status = "";
  socket.on("message", (message) => {
    if (!Buffer.isBuffer(message)) return;
    const [channel, data] = [message[0], message.subarray(1)];
    if (channel === CHANNEL.status) status += data.toString();
    const output = channel === CHANNEL.stdout ? stdout : channel === CHANNEL.stderr ? stderr : undefined;
    if (!output || output.destroyed || output.write(data)) return;
    full.add(output);
    socket.pause();
  });
  for (const output of [stdout, stderr]) {
    const release = () => full.delete(output) && full.size === 0 && socket.resume();
    output.on("drain", release).on("close", release);
    socket.once("close", () => output.end());
  }
  return { stdout, stderr, status: new Promise<string>((resolve) => socket.once("close", () => resolve(status))) };
}

function keepAlive(socket: WebSocket): void {
  let silences = 0;
  for (const event of ["pong", "message"]) {
    socket.on(event, () => {
      silences = 0;
    });
  }
  const timer = setInterval(() => {
    // While either side's reader is slow, the answer waits behind the data.
    if (socket.isPaused || socket.bufferedAmount > 0) return;
    if (silences++ > 2) socket.terminate();
    else socket.ping();
  }, PING_MS).unref();
  socket.once("close", () => clearInterval(timer));
}

export async function runExec(
  client: Client,
  options: ExecOptions & { input?: Buffer | undefined },
): Promise<ExecResult> {
  return runToEnd(await startExec(client, options), options.input);
}
