import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { SandboxError } from "../../../base/errors.js";
import { duration } from "../../../base/format.js";
import { firstLine } from "../../../base/lines.js";
import { findAgent } from "../../../engines/docker/agent-container.js";
import { type Exec, startExec } from "../../../engines/docker/client/exec.js";
import { partName } from "../../../engines/docker/labels.js";
import { type Request, type RunnerState, refusalSchema, runnerStateSchema } from "../../../wire/requests.js";
import type { Sandbox } from "../sandbox.js";
import { takeRelay } from "./relay.js";

const COMPLAINT_LENGTH = 4_000;
/** The longest answers are those that wait for a very large repository to be packed or checked out. */
const DEADLINE_MS = 30 * 60_000;
/** `status` is what a user runs when the runner is stuck. */
const VITALS_DEADLINE_MS = 10_000;

export const nothingSchema = z.object({});

/** A process in a container that takes lines of JSON and answers them. Its owner must detach `exec`. */
export type Line = { exec: Exec; complaint(): string; reply<T>(schema: z.ZodType<T>, deadlineMs?: number): Promise<T> };

type Call = { requests: object[]; body?: Readable; onSilence: { message: string; remedy?: string } };

/** What follows a reply is left in `exec.stdout`. A failed reply detaches. */
function lineOn(exec: Exec, { requests, body, onSilence }: Call): Line {
  let complaint = "";
  exec.stderr.setEncoding("utf8").on("data", (text: string) => {
    complaint = (complaint + text).slice(-COMPLAINT_LENGTH);
  });
  exec.stdin.write(requests.map((request) => `${JSON.stringify(request)}\n`).join(""));
  body?.on("error", () => exec.detach()).pipe(exec.stdin);

  async function reply<T>(schema: z.ZodType<T>, deadlineMs = DEADLINE_MS): Promise<T> {
    try {
      const line = await Promise.race([firstLine(exec.stdout), sleep(deadlineMs, null, { ref: false })]);
      if (line === null) throw new SandboxError(`the runner has not answered in ${duration(deadlineMs)}`);
      if (line === undefined)
        throw new SandboxError(onSilence.message, { detail: complaint, remedy: onSilence.remedy });
      return parseReply(line, schema);
    } catch (error) {
      exec.detach();
      throw error;
    }
  }
  return { exec, reply, complaint: () => complaint };
}

/** A line to a process of its own. */
export async function openLine({ engine }: Sandbox, call: Call & { container: string; argv: string[] }): Promise<Line> {
  return lineOn(await startExec(engine, call.container, { argv: call.argv, user: "root" }), call);
}

/** A line to the running runner. */
export async function dialRunner(sandbox: Sandbox, requests: [Request, ...object[]], body?: Readable): Promise<Line> {
  const container = partName(sandbox.identity, "agent");
  const onSilence = {
    message: "the runner ended without an answer",
    remedy: `If it or Docker was stopped, run the command again. Its own words: docker logs ${container}`,
  };
  return lineOn(await takeRelay(sandbox), { requests, body, onSilence });
}

function parseReply<T>(line: string, schema: z.ZodType<T>): T {
  const refusal = refusalSchema.safeParse(parseStored(line, z.unknown(), "the runner's answer")).data;
  if (!refusal) return parseStored(line, schema, "the runner's answer");
  const [message = "", ...detail] = refusal.error.split("\n");
  throw new SandboxError(message, { detail: detail.join("\n") });
}

/** Reads JSON that comes from the sandbox, where another release may have written it. */
export function parseStored<T>(text: string, schema: z.ZodType<T>, what: string): T {
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    throw new SandboxError(`this release cannot read ${what}`, {
      cause,
      detail: text.slice(0, 400),
      remedy: "If a newer release of sandbox made this sandbox, use that one.",
    });
  }
}

/** Sends a request and reads the reply. What follows it is left in `exec.stdout`, and the caller must detach. */
export async function openRunner<T>(sandbox: Sandbox, request: Request, schema: z.ZodType<T>, body?: Readable) {
  const { exec, reply } = await dialRunner(sandbox, [request], body);
  return { exec, reply: await reply(schema, request.ask === "vitals" ? VITALS_DEADLINE_MS : DEADLINE_MS) };
}

export async function askRunner<T>(sandbox: Sandbox, request: Request, schema: z.ZodType<T>, body?: Readable) {
  const { reply, exec } = await openRunner(sandbox, request, schema, body);
  exec.detach();
  return reply;
}

/** The run that is going on, if any. */
export async function activeRun(sandbox: Sandbox): Promise<RunnerState["active"]> {
  if (!(await findAgent(sandbox))?.running) return undefined;
  return (await askRunner(sandbox, { ask: "state" }, runnerStateSchema)).active;
}

/** Returns at once. */
export async function askToStop(sandbox: Sandbox, now: boolean): Promise<void> {
  await askRunner(sandbox, { ask: "stop", now }, nothingSchema);
}
