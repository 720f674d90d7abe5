import type { Member } from "../../wire/members.js";
import { forwardPorts } from "../forward/forward.js";
import { parsePorts } from "../forward/ports.js";
import { findSandbox } from "../sandbox/find.js";
import type { Target } from "./results.js";
import type { Forwarding } from "./serving-types.js";

/** Resolves once each `[LOCAL:]PORT` is being listened on. */
export async function forward(target: Target, member: Member, typed: (string | number)[]): Promise<Forwarding> {
  const ports = parsePorts(typed);
  return forwardPorts(await findSandbox(target, target.name), member, ports);
}
