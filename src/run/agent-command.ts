import type { AgentSpec } from "../wire/agent-spec.js";
import type { RunSpec } from "../wire/spec.js";

/** What a command line must find: its program, and the script that it gives to an interpreter. */
export type CommandStart = { key: string; program: string; script?: string };

const WORD = String.raw`(?:[\w@%+:,./-]+|'[^']+'|"[^"$\`\\]+")`;
const START = new RegExp(
  String.raw`^\s*(?:(?!PATH=)\w+=${WORD}[ \t]+)*(?:exec[ \t]+)?(${WORD})(?:[ \t]+(${WORD}))?(?=[\s;&|<>]|$)(?!\s*\()`,
);
const INTERPRETER = /^(bash|sh|node|python3?|php|perl|ruby)$/;
const SCRIPT = /^[^-].*\.(sh|[cm]?[jt]s|py|php|pl|rb)$/;

/** Finds the program that a command line starts. Returns undefined if only a shell could tell, or it has a fallback. */
export function commandStart(key: string, line: string): CommandStart | undefined {
  const [, program, argument] = START.exec(line)?.map((word) => word?.replace(/^(["'])(.*)\1$/s, "$2")) ?? [];
  if (program === undefined || program.startsWith("-") || line.includes("||")) return undefined;
  const isScript = argument !== undefined && INTERPRETER.test(program) && SCRIPT.test(argument);
  return { key, program, ...(isScript && { script: argument }) };
}

/** The programs of the `command` agents that this job will call. */
export function agentCommands(work: RunSpec["work"]): CommandStart[] {
  if (work.job === "setup" || work.job === "branch") return [];
  const agents: [string, AgentSpec][] = work.job === "audit" ? [] : [["agent.command", work.agent]];
  if (work.job === "draft") agents.push(["review.command", work.audit.reviewer]);
  else if (work.job === "audit" || work.confirm) agents.push(["review.command", work.reviewer]);
  return agents.flatMap(
    ([key, { kind, command }]) => (kind === "command" && command && commandStart(key, command)) || [],
  );
}
