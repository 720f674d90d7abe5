import type { StreamStatus } from "../../../../agents/adapter.js";
import { agentNamed } from "../../../../agents/registry.js";
import { messageOf } from "../../../../base/errors.js";
import type { AgentResult, Session } from "../../../../wire/agent.js";
import type { AgentSpec } from "../../../../wire/agent-spec.js";
import { ENTER } from "../../../../wire/paths.js";
import { runTool } from "../../process/tool.js";
import type { Log } from "../context.js";

/**
 * Puts the session into the result if the work can go on in it, and otherwise returns its id, to be forgotten.
 * A resumed program reports the totals of its whole session, so what was counted before is taken out of the result.
 */
export function settleSession(result: AgentResult, status: StreamStatus, resumed?: Session): string | undefined {
  const { end, cost, tokens } = result;
  if (resumed) {
    result.cost = cost && since(cost, resumed.cost);
    result.tokens = tokens && {
      input: since(tokens.input, resumed.tokens?.input),
      output: since(tokens.output, resumed.tokens?.output),
    };
  }
  const id = status.session ?? resumed?.id;
  const hasContext = resumed !== undefined || status.answering !== undefined;
  if (!id || !hasContext || (end.how !== "limited" && end.how !== "unavailable")) return id;
  result.session = { id, cost: cost ?? resumed?.cost, tokens: tokens ?? resumed?.tokens };
  return undefined;
}

/** A total that is below the earlier one cannot include it. */
function since(total: number, earlier = 0): number {
  return total >= earlier ? total - earlier : total;
}

/** Deletes a session's files, whose names hold its id. They would otherwise pile up in the agent's folder. */
export async function forgetSession(log: Log, { kind }: AgentSpec, id: string): Promise<void> {
  const { home } = agentNamed(kind);
  if (!home) return;
  const find = `find -H "\${${home.variable}:-$HOME/${home.folder}}" -maxdepth 5 -name "*$1*" -prune -exec rm -rf {} +`;
  await runTool([ENTER, "bash", "-c", find, "bash", id], { cwd: "/" }).catch((error: unknown) => {
    log.notice("warning", `could not delete the agent's saved session: ${messageOf(error)}`);
  });
}
