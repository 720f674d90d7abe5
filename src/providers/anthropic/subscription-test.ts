import * as z from "zod";
import { parseJson } from "../../base/json.js";
import type { ProgramTest } from "../provider.js";
import { anthropicFault } from "./account-faults.js";

const refusalSchema = z
  .object({ api_error_status: z.number(), api_error: z.string().optional(), result: z.string().default("") })
  .transform(({ api_error_status: status, api_error: code, result: text }) => ({ status, code, text }));

/** Has Claude Code ask the model for one word. */
export const subscriptionTest: ProgramTest = {
  name: "claude",
  command: (deadlineSeconds) => [
    ...["env", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_MAX_RETRIES=0"],
    ...["timeout", "--signal=KILL", `${deadlineSeconds}`, "claude", "--print", "--output-format=json", "--model=haiku"],
    // It loads no settings, hooks or tools, since the project or the agent could have written them.
    ...["--no-session-persistence", "--setting-sources=", "--strict-mcp-config", "--tools=", "--max-turns=1"],
    ...["--system-prompt=Answer in one word.", "--", "Say OK."],
  ],
  refusalIn: (stdout) => refusalSchema.safeParse(parseJson(stdout)).data,
  accountFault: anthropicFault,
};
