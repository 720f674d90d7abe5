import { type Backlog, backlogError, type OpenedBacklog } from "./backlog.js";
import { fieldsIn, verifyCommands } from "./markdown/fields.js";
import { parseHeading, scanLines } from "./markdown/lines.js";
import { modelIn } from "./model.js";
import { plainLine } from "./text.js";

/** One task that is the whole file. Its status lives in the journal alone. */
export function openGoal(backlog: Backlog, text: string): OpenedBacklog {
  const file = backlog.path;
  const { lines } = scanLines(text);
  const first = lines
    .map((line) => parseHeading(line)?.title ?? line.text)
    .find((line) => !/^\W*(?:goal\W*)?$/i.test(line));
  const title = plainLine(first ?? "").slice(0, 200) || "Goal";
  const fields = fieldsIn(lines);
  const verify = verifyCommands(fields);
  const body = lines.map(({ raw }) => raw).join("\n");
  const refuse = (): never => {
    throw backlogError(
      { file },
      "a goal is one task, and nothing is written to it",
      "Use a checklist or prd.json for a list of tasks.",
    );
  };
  return {
    kind: "goal",
    tasks: [{ id: "goal", title, status: "open", dependsOn: [], human: false, verify, body, ...modelIn(fields) }],
    context: "",
    howToMark: `Leave ${file} as it is: there is nothing to mark in it.`,
    warnings: [],
    withStatuses: () => backlog,
    withTasks: refuse,
    withNote: () => backlog,
  };
}
