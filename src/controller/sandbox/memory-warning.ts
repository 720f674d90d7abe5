import { size } from "../../base/format.js";
import type { EngineFacts, Memory, Observed } from "../../engines/engine.js";
import type { Sandbox } from "./sandbox.js";

/** List `all` once the sandbox runs, so that of two that start at once, at least one sees the other. */
export async function warnIfMemoryIsShort(
  { engine, emit }: Sandbox,
  all: Observed[],
  facts: EngineFacts,
): Promise<void> {
  const running = all.filter(({ agent }) => agent?.isRunning);
  if (running.length < 2) return;
  // Another sandbox may be on its way out, and must not fail this one.
  const readings = await Promise.allSettled(running.map(({ identity }) => engine.memory(identity)));
  const known = readings.flatMap((reading) => (reading.status === "fulfilled" ? (reading.value ?? []) : []));
  const text = memoryWarning(known, facts.memory);
  if (text) emit({ type: "warning", text });
}

/**
 * Two default limits always add up to more than the engine has, and that alone does no harm. So this warns only when
 * the sandboxes also use more than half of it already.
 */
export function memoryWarning(sandboxes: Memory[], engineMemory: number): string | undefined {
  const sum = (key: keyof Memory) => sandboxes.reduce((total, memory) => total + memory[key], 0);
  if (sandboxes.length < 2 || sum("limit") <= engineMemory || sum("used") <= engineMemory / 2) return undefined;
  return `${sandboxes.length} sandboxes use ${size(sum("used"))} of the engine's ${size(engineMemory)} of memory. See them: sandbox ls --all`;
}
