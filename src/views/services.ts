import { count, list } from "../base/format.js";
import type { Vitals } from "../controller/api/types.js";
import { memberName } from "../wire/members.js";
import { type Line, line } from "./line.js";

type Services = NonNullable<Vitals["services"]>;

const FAULTS = ["failed", "unreachable"];

/** Worker 1's services, and those of another member only where something has gone wrong. */
export function serviceLines(sandbox: string, services: Services): Line[] {
  const shown = services.filter(
    ({ member, state, restarts }) => member === 1 || FAULTS.includes(state) || restarts > 0,
  );
  const described = shown.map(({ name, member, state, restarts }) => {
    const details = [state === "listening" ? "not healthy yet" : state, restarts > 0 && count(restarts, "restart")];
    return `${name}${member === 1 ? "" : ` of ${memberName(member)}`} (${details.filter(Boolean).join(", ")})`;
  });
  if (shown.length === 0) return [];
  const text = `  services: ${list(described, 12)}`;
  const isFaulty = shown.some(({ state }) => FAULTS.includes(state));
  return [isFaulty ? line(`${text}. Repair them: sandbox up ${sandbox}`, "warning") : line(text)];
}
