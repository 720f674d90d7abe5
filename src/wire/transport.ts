import * as z from "zod";
import { messageOf, SandboxError } from "../base/errors.js";
import { clip } from "../base/format.js";

// The controller and the runner speak HTTP/2 over one byte stream, which lets requests run side by side, each at the
// pace of its own reader. A request and its reply are each one line of JSON, and bytes may follow either. The
// trailers close the reply, and hold the failure if there was one. A reply without trailers was cut off.

/** Raise it when a request or a reply changes in a way that the other side's older code would misread. */
export const PROTOCOL_VERSION = 2;

export const PROTOCOL_HEADER = "sandbox-protocol";
export const FAILURE_TRAILER = "sandbox-failure";

/** With HTTP/2's default of 64 KiB, a remote engine would carry only that much for each round trip. */
export const WINDOW_BYTES = 4 * 2 ** 20;
export const SESSION_OPTIONS = { settings: { initialWindowSize: WINDOW_BYTES }, maxSessionMemory: 1024 };

const FIELD_LENGTH = 4_000;

const failureSchema = z.object({ message: z.string(), detail: z.string().optional(), remedy: z.string().optional() });

export function encodeFailure(error: unknown): string {
  const { detail, remedy } = error instanceof SandboxError ? error : { detail: undefined, remedy: undefined };
  const message = clip(messageOf(error), FIELD_LENGTH);
  const failure = { message, detail: detail && clip(detail, FIELD_LENGTH), remedy };
  return Buffer.from(JSON.stringify(failure)).toString("base64");
}

export function decodeFailure(trailer: string): SandboxError {
  const { message, ...particulars } = failureSchema.parse(JSON.parse(Buffer.from(trailer, "base64").toString()));
  return new SandboxError(message, particulars);
}
