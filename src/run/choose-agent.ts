import type { AgentSpec } from "../wire/agent-spec.js";
import type { LoopSpec } from "../wire/spec.js";
import type { AgentRank, TaskState } from "./events.js";
import type { RunState } from "./state.js";
import { isFirstLimited } from "./waits.js";

/** `rank` is set if the run has a fallback for this call. `hasTasksModel` means that the task itself named the model. */
export type ChosenAgent = { agent: AgentSpec; rank?: AgentRank; hasTasksModel?: boolean };

type Agents = Pick<LoopSpec, "agent" | "fallback" | "escalate" | "policy">;

/** Who works on a task: the fallback during a usage limit, or else the agent with the model for this attempt. */
export function agentForTask(state: RunState, work: Agents, task: TaskState, now: number): ChosenAgent {
  const chosen = agentForCall(state, work, work.agent, now);
  if (chosen.rank === "fallback" || work.agent.kind === "command") return chosen;
  const isLastAttempt = task.attempts + 1 >= work.policy.limits.attempts;
  if (work.escalate && isLastAttempt) return { ...chosen, agent: { ...work.agent, model: work.escalate } };
  if (!task.model || state.refusedModels?.includes(task.model)) return chosen;
  return { ...chosen, agent: { ...work.agent, model: task.model }, hasTasksModel: true };
}

/** A reviewer of the worker's kind and provider shares its usage limit, and so its fallback. */
export function agentForCall(
  state: RunState,
  { agent, fallback }: Agents,
  wanted: AgentSpec,
  now: number,
): ChosenAgent {
  const accountOf = ({ kind, endpoint }: AgentSpec) => `${kind} ${endpoint?.url}`;
  if (!fallback || accountOf(wanted) !== accountOf(agent)) return { agent: wanted };
  return isFirstLimited(state, now) ? { agent: fallback, rank: "fallback" } : { agent: wanted, rank: "first" };
}
