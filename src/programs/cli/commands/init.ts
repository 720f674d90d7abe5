import { Command } from "commander";
import { examples, targetOf } from "../command.js";
import { print } from "../terminal.js";

export const initCommand = new Command("init")
  .description("Write a sandbox.yaml for this project. It overwrites nothing.")
  .option("--prompt", "also write out the agent's prompt, for editing")
  .addHelpText("after", examples("sandbox init", "sandbox init --prompt"))
  .action(async ({ prompt = false }: { prompt?: boolean }, command: Command) => {
    const { init, PROMPT_FILE } = await import("../../../controller/api/project.js");
    const { written, kept, survey } = await init(targetOf(command), { prompt });
    const found = survey && [
      `  template  ${[survey.template, ...survey.layers].join(" + ")} (${survey.because})`,
      `  backlog   ${survey.tasks ?? "none found: write a checklist in TODO.md, or set `tasks`"}`,
      `  checks    ${survey.checks.map(({ run }) => run).join(", ") || "none found: add some under `checks`"}`,
      ...(survey.services
        ? [`  services  ${survey.services.names.join(", ")} could run as in Compose: uncomment \`services\``]
        : []),
      ...survey.notices.map(({ text }) => `  ${text}`),
      "See what a run would do: sandbox up --dry-run",
    ];
    const lines = [
      ...kept.map((path) => `kept ${path}`),
      ...written.map((path) => `wrote ${path}`),
      ...(found ?? (prompt ? [`To use the prompt, sandbox.yaml needs this line: prompt: ${PROMPT_FILE}`] : [])),
    ];
    await print(lines.map((text) => ({ text })));
  });
