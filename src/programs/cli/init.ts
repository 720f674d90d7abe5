import type { Command } from "commander";
import { examples, here } from "./command.js";
import { print } from "./output.js";

export function addInit(program: Command): void {
  program
    .command("init")
    .description("write a sandbox.yaml for this project; overwrites nothing")
    .option("--prompt", "also write out the agent's prompt, for editing")
    .addHelpText("after", examples("sandbox init", "sandbox init --prompt"))
    .action(async ({ prompt = false }: { prompt?: boolean }) => {
      const { initProject, PROMPT_FILE } = await import("../../controller/init.js");
      const { openRepository } = await import("../../git/repository.js");
      const { written, kept, survey } = await initProject(await openRepository(here().cwd), { prompt });
      const found = survey && [
        `  template  ${[survey.template, ...survey.layers].join(" + ")} (${survey.because})`,
        `  backlog   ${survey.tasks ?? "none found: write a checklist in TODO.md, or set `tasks`"}`,
        `  checks    ${survey.checks.map(({ run }) => run).join(", ") || "none found: add some under `checks`"}`,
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
}
