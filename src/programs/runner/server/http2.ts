import { type IncomingHttpHeaders, performServerHandshake, type ServerHttp2Stream } from "node:http2";
import { type Duplex, PassThrough, type Readable, type Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { SandboxError } from "../../../base/errors.js";
import { firstLine } from "../../../base/lines.js";
import { isRequestName, type Params, REQUESTS, type Reply, type RequestName } from "../../../wire/requests.js";
import {
  encodeFailure,
  FAILURE_TRAILER,
  PROTOCOL_HEADER,
  PROTOCOL_VERSION,
  SESSION_OPTIONS,
  WINDOW_BYTES,
} from "../../../wire/transport.js";
import { DiskFull, isOutOfSpace } from "../monitor/disk.js";

export type Exchange = {
  /** The bytes that follow the request. */
  upload: Readable;
  /** Says that the request is over, be it answered or given up. */
  signal: AbortSignal;
  /** Has this write the bytes that follow the reply. The signal says that the controller has stopped reading. */
  thenSend(write: (output: Writable, signal: AbortSignal) => Promise<unknown>): void;
};

export type Handlers = {
  [Name in RequestName]?: (params: Params<Name>, exchange: Exchange) => Reply<Name> | Promise<Reply<Name>>;
};

const RENEW = "Once no run is going on, `sandbox up --no-loop` renews the runner.";

/**
 * HTTP/2 servers hang up on a client that cancels a thousand streams in a burst. Here each is a forwarded connection
 * that was dropped, as at the end of a load test, and must not take the others with it.
 */
const SERVER_OPTIONS = { ...SESSION_OPTIONS, streamResetBurst: 2 ** 30, streamResetRate: 2 ** 30 };

/** Answers one controller's requests until it disconnects. */
export function serveConnection(connection: Duplex, handlers: Handlers): Promise<void> {
  const session = performServerHandshake(connection, SERVER_OPTIONS);
  session.once("connect", () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
  // A controller that has gone needs no answer.
  session.on("error", () => session.destroy());
  session.on("stream", (stream, headers) => void respond(stream, headers, handlers));
  return new Promise((resolve) => session.once("close", resolve));
}

async function respond(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, handlers: Handlers): Promise<void> {
  const gone = new AbortController();
  const upload = stream.pipe(new PassThrough());
  stream.on("error", () => stream.destroy());
  stream.on("close", () => {
    // The end of a tunnel's upload may still be on its way to a slow server.
    if (!stream.sentTrailers || !upload.writableEnded) upload.destroy();
    gone.abort();
  });
  const trailers: Record<string, string> = { [PROTOCOL_HEADER]: `${PROTOCOL_VERSION}` };
  stream.respond({ ":status": 200 }, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers(trailers));

  let writeBody: Parameters<Exchange["thenSend"]>[0] | undefined;
  const thenSend: Exchange["thenSend"] = (write) => {
    writeBody = write;
  };
  try {
    const name = requestName(headers);
    const params: unknown = JSON.parse((await firstLine(upload)) ?? "");
    const answer = dispatch(name, params, handlers, { upload, thenSend, signal: gone.signal });
    // The sender of an upload reads the reply only once all of it is out. A tunnel's bytes flow both ways at once.
    const reply = await (name === "tunnel" ? answer : answer.finally(() => discardRest(upload)));
    stream.write(`${JSON.stringify(reply)}\n`);
    if (!gone.signal.aborted) await writeBody?.(stream, gone.signal);
  } catch (error) {
    trailers[FAILURE_TRAILER] = encodeFailure(isOutOfSpace(error) ? new DiskFull() : error);
  }
  stream.end();
}

function requestName(headers: IncomingHttpHeaders): RequestName {
  const name = headers[":path"]?.slice(1) ?? "";
  const version = Number(headers[PROTOCOL_HEADER]);
  if (version === PROTOCOL_VERSION && isRequestName(name)) return name;
  throw new SandboxError(`this sandbox's runner is of another release, and does not know the request "${name}"`, {
    detail: `It speaks version ${PROTOCOL_VERSION} of the protocol, and was asked in version ${version}.`,
    remedy: RENEW,
  });
}

async function dispatch<Name extends RequestName>(name: Name, params: unknown, handlers: Handlers, exchange: Exchange) {
  const handler = handlers[name];
  if (!handler)
    throw new SandboxError(`the request "${name}" needs a running runner of this release`, { remedy: RENEW });
  const parsed = REQUESTS[name].params.safeParse(params);
  if (parsed.success) return handler(parsed.data, exchange);
  throw new SandboxError(`this sandbox's runner is of another release, and cannot read the request "${name}"`, {
    detail: `These fields differ: ${parsed.error.issues.map(({ path }) => path.join(".")).join(", ")}`,
    remedy: RENEW,
  });
}

async function discardRest(upload: Readable): Promise<void> {
  if (!upload.destroyed) await finished(upload.unpipe().resume());
}
