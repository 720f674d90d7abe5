import { randomUUID } from "node:crypto";
import { performServerHandshake, type ServerHttp2Stream } from "node:http2";
import { Duplex } from "node:stream";
import { buffer } from "node:stream/consumers";
import * as z from "zod";
import { type DockerClient, request } from "../connection.js";
import type { Login } from "../login.js";
import { decode, encode } from "./messages.js";

// BuildKit pulls nothing without a session: a connection on which it calls us back, by gRPC, for a registry's login.
// dockerode has one, but gives the same login to every registry that asks.

export type Session = { id: string; close(): void };
type FindLogin = (registry: string) => Promise<Login>;

const FRAME_HEADER_BYTES = 5;
const OK = "0";
const UNIMPLEMENTED = "12";
const SERVING = 1;

const credentialsRequestSchema = z.object({ host: z.string() });

export async function openSession(client: DockerClient, login: FindLogin, abortSignal: AbortSignal): Promise<Session> {
  const id = randomUUID();
  const headers = { Upgrade: "h2c", "X-Docker-Expose-Session-Uuid": id, "X-Docker-Expose-Session-Name": "sandbox" };
  const call = { method: "POST", headers, file: Buffer.alloc(0), hijack: true, abortSignal } as const;
  const socket = await request(client, "/session", call);
  if (!(socket instanceof Duplex)) throw new Error("The engine did not open a session for BuildKit.");
  // A server would turn away a TLS socket, as that has not agreed on HTTP/2.
  const session = performServerHandshake(socket);
  // A session or a call that breaks fails the build, which reports it.
  session.on("error", () => session.destroy());
  session.on("stream", (stream, { ":path": method }) => {
    stream.on("error", () => stream.destroy());
    serve(stream, method, login).catch(() => stream.destroy());
  });
  const close = () => {
    session.destroy();
    socket.destroy();
  };
  return { id, close };
}

async function serve(stream: ServerHttp2Stream, method: string | undefined, login: FindLogin): Promise<void> {
  const reply = await answer(method, () => buffer(stream), login);
  const headers = { ":status": 200, "content-type": "application/grpc" };
  if (!reply) return stream.respond({ ...headers, "grpc-status": UNIMPLEMENTED }, { endStream: true });
  const header = Buffer.alloc(FRAME_HEADER_BYTES);
  header.writeUInt32BE(reply.length, 1);
  stream.respond(headers, { waitForTrailers: true });
  stream.once("wantTrailers", () => stream.sendTrailers({ "grpc-status": OK })).end(Buffer.concat([header, reply]));
}

async function answer(method: string | undefined, read: () => Promise<Buffer>, login: FindLogin) {
  if (method === "/grpc.health.v1.Health/Check")
    return read().then(() => encode("HealthCheckResponse", { status: SERVING }));
  if (method !== "/moby.filesync.v1.Auth/Credentials") return undefined;
  const { host } = decode("CredentialsRequest", credentialsRequestSchema, (await read()).subarray(FRAME_HEADER_BYTES));
  const { username, password, identitytoken } = await login(host === "registry-1.docker.io" ? "docker.io" : host);
  return encode("CredentialsResponse", identitytoken ? { secret: identitytoken } : { username, secret: password });
}
