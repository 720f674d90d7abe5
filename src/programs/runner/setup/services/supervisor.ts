import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { type Service, type ServiceState, servicePhaseSchema } from "../../../../wire/services.js";

export type Request = "start" | "reset" | "status";

/** `cause` says why the service last ended, and `output` is the end of what it has printed. */
export type Answer = ServiceState & { cause: string; output: string };

/** Sends a request to a service's supervisor, which is assets/supervisor.pl. */
export async function askSupervisor(
  { name, controlPort }: Service,
  request: Request,
  timeout: number,
  signal?: AbortSignal,
): Promise<Answer> {
  const socket = connect({ host: name, port: controlPort, timeout });
  const giveUp = () => socket.destroy();
  socket.on("timeout", giveUp);
  signal?.addEventListener("abort", giveUp);
  socket.write(`${request}\n`);
  const [answer] = await Promise.allSettled([text(socket)]);
  signal?.removeEventListener("abort", giveUp);
  const [phase, restarts, cause = "", ...output] = answer.status === "fulfilled" ? answer.value.split("\n") : [];
  const state = servicePhaseSchema.catch("unreachable").parse(phase);
  return { name, state, restarts: Number(restarts) || 0, cause, output: output.join("\n").trimEnd() };
}
