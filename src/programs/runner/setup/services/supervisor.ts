import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { type Service, type ServiceState, servicePhaseSchema } from "../../../../wire/services.js";

export type Request = "start" | "reset" | "status";

/** `hasData` says that it has started before on its files, `cause` why it last ended, and `output` what it printed last. */
export type Answer = ServiceState & { hasData: boolean; cause: string; output: string };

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
  const [phase, restarts, data, cause = "", ...output] = answer.status === "fulfilled" ? answer.value.split("\n") : [];
  const state = servicePhaseSchema.catch("unreachable").parse(phase);
  return {
    name,
    state,
    restarts: Number(restarts) || 0,
    hasData: data === "kept",
    cause,
    output: output.join("\n").trimEnd(),
  };
}
