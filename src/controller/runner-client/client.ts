import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from "node:http2";
import { Duplex, PassThrough, type Readable } from "node:stream";
import { SandboxError } from "../../base/errors.js";
import { duration } from "../../base/format.js";
import { firstLine } from "../../base/lines.js";
import { parseStored } from "../../base/stored.js";
import type { RunnerConnection } from "../../engines/engine.js";
import { type Params, REQUESTS, type Reply, type RequestName } from "../../wire/requests.js";
import {
  decodeFailure,
  FAILURE_TRAILER,
  PROTOCOL_HEADER,
  PROTOCOL_VERSION,
  SESSION_OPTIONS,
  WINDOW_BYTES,
} from "../../wire/transport.js";

export type RequestOptions = {
  /** The bytes that follow the request. */
  upload?: Readable;
  /** Replaces the request's own deadline. */
  deadlineMs?: number;
};

/** A reply, and the bytes that follow it. The caller must close it, whether or not it reads them. */
export type Download<T> = {
  reply: T;
  /** It ends normally even where the runner fails half-way, so call `finish` after reading it. */
  body: Readable;
  /** Discards what is left of the body, and throws unless the runner sent all of it. */
  finish(): Promise<void>;
  /** Resolves when the request is over in both directions, however it ended. */
  closed: Promise<void>;
  close(): void;
};

/** The connection ended in the middle of a request, so the runner or its engine has stopped. */
export class ConnectionLost extends SandboxError {}

/** Sends typed requests to one sandbox's runner, any number of them at once, over one connection. */
export class RunnerClient {
  private readonly session: ClientHttp2Session;

  constructor(private readonly connection: RunnerConnection) {
    // Node stops reading while one of its writes is pending, so two large transfers in opposite directions would wait
    // for each other. This buffer keeps the runner's writes flowing, and HTTP/2's own flow control bounds what it holds.
    const incoming = connection.stream.pipe(new PassThrough({ highWaterMark: 16 * WINDOW_BYTES }));
    const stream = Duplex.from({ readable: incoming, writable: connection.stream });
    this.session = connect("http://runner", { ...SESSION_OPTIONS, createConnection: () => stream });
    this.session.once("connect", () => this.session.destroyed || this.session.setLocalWindowSize(WINDOW_BYTES));
    // Each open request reports the loss of the connection.
    this.session.on("error", () => this.session.destroy());
    incoming.once("end", () => this.session.destroy());
  }

  get isOpen(): boolean {
    return !this.session.destroyed && !this.session.closed;
  }

  async ask<Name extends RequestName>(name: Name, params: Params<Name>, options?: RequestOptions) {
    const { reply, finish, close } = await this.download(name, params, options);
    await finish().finally(close);
    return reply;
  }

  async download<Name extends RequestName>(
    name: Name,
    params: Params<Name>,
    { upload, deadlineMs = REQUESTS[name].deadlineMs }: RequestOptions = {},
  ): Promise<Download<Reply<Name>>> {
    if (!this.isOpen) throw this.connectionLost();
    const stream = this.session.request({
      ":method": "POST",
      ":path": `/${name}`,
      [PROTOCOL_HEADER]: PROTOCOL_VERSION,
    });
    const response = this.readResponse(stream);
    stream.write(`${JSON.stringify(params)}\n`);
    if (upload) upload.on("error", response.close).pipe(stream);
    else stream.end();

    const deadline = AbortSignal.timeout(deadlineMs);
    deadline.addEventListener("abort", response.close);
    try {
      const line = await firstLine(response.body);
      if (line === undefined && deadline.aborted) {
        throw new SandboxError(`the runner has not answered in ${duration(deadlineMs)}`);
      }
      if (line === undefined) await response.finish();
      return { ...response, reply: parseStored(line ?? "", REQUESTS[name].reply, "the runner's answer") };
    } catch (error) {
      response.close();
      throw error;
    } finally {
      deadline.removeEventListener("abort", response.close);
    }
  }

  async close(): Promise<void> {
    this.session.destroy();
    await this.connection.close();
  }

  private readResponse(stream: ClientHttp2Stream): Omit<Download<unknown>, "reply"> {
    const body = stream.pipe(new PassThrough());
    const outcome = new Promise<SandboxError | undefined>((resolve) => {
      stream.on("trailers", ({ [FAILURE_TRAILER]: failure }) =>
        resolve(failure ? decodeFailure(`${failure}`) : undefined),
      );
      for (const event of ["error", "close"]) {
        stream.on(event, () => {
          // What had arrived before the stream broke is still passed on.
          stream.unpipe(body);
          if (!body.writableEnded && !body.destroyed) body.end(stream.read());
          resolve(this.connectionLost());
        });
      }
    });
    const finish = async () => {
      body.resume();
      const failure = await outcome;
      if (failure) throw failure;
    };
    const close = () => {
      stream.close(constants.NGHTTP2_CANCEL);
      stream.destroy();
    };
    return { body, finish, close, closed: new Promise((resolve) => stream.once("close", resolve)) };
  }

  private connectionLost(): ConnectionLost {
    return new ConnectionLost("the runner ended without an answer", this.connection.explainLoss());
  }
}
