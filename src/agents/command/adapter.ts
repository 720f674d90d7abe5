import { UsageError } from "../../base/errors.js";
import type { Adapter, Invocation } from "../adapter.js";
import { endWithoutAnswer } from "../exit.js";
import { answerIn } from "../json.js";

const MAX_MESSAGE = 256 * 1024;

/** Drops whole lines only: the rest of a cut line could pass for a completion line. */
function tail(text: string): string {
  if (text.length <= MAX_MESSAGE) return text;
  return text.slice(text.indexOf("\n", text.length - MAX_MESSAGE - 1) + 1);
}

/** Any program: the prompt is its stdin, and its stdout is its message. */
export const adapter: Adapter = {
  invoke({ agent, schema, folder }): Invocation {
    if (!agent.command) throw new UsageError("an agent of the kind `command` needs `agent.command`");
    const argv = ["bash", "-c", agent.command];
    if (!schema) return { argv, env: {}, files: {} };
    return { argv, env: { SANDBOX_SCHEMA: `${folder}/schema.json` }, files: { "schema.json": JSON.stringify(schema) } };
  },

  read({ schema }) {
    let output = "";
    return {
      status: {},
      line(text) {
        // `tail` would drop such a line and all before it, but only after copying it.
        output = text.length > MAX_MESSAGE ? "" : `${output}${text}\n`;
        if (output.length > 2 * MAX_MESSAGE) output = tail(output);
        return text.trim() ? [{ type: "agent.text", text }] : [];
      },
      finished: () => false,
      result(exit) {
        const message = tail(output).trimEnd();
        if (exit.code !== 0) return { end: endWithoutAnswer("the agent's command", exit), message };
        return { end: { how: "answered" }, message, structured: schema && answerIn(message) };
      },
    };
  },
};
