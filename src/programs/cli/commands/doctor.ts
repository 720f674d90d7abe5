import { Command } from "commander";
import type { Finding } from "../../../controller/api/results.js";
import { BLANK, block, type Line, line } from "../../../views/line.js";
import { examples, targetOf } from "../command.js";
import { print, printJson } from "../terminal.js";

const TONES = { pass: undefined, warn: "warning", fail: "bad" } as const;
const NAME_WIDTH = 24;

export const doctorCommand = new Command("doctor")
  .description("Test this machine and the config, and try the walls of a running sandbox from inside.")
  .argument("[NAME]", "the sandbox (default: each one that is up)")
  .option("--json", "print JSON")
  .addHelpText("after", examples("sandbox doctor"))
  .action(async (argument: string | undefined, { json }: { json?: boolean }, command: Command) => {
    const { doctor } = await import("../../../controller/api/project.js");
    const target = targetOf(command, argument);
    const rows: (Finding & { sandbox?: string })[] = [];
    for await (const { sandbox, findings } of doctor(target, target.name)) {
      rows.push(...findings.map((finding) => ({ ...finding, sandbox })));
      const heading = sandbox ? [BLANK, line(`The walls of ${sandbox}`, "heading")] : [];
      if (!json) await print([...heading, ...findings.flatMap(findingLines)]);
    }
    const failed = rows.filter(({ status }) => status === "fail").length;
    if (failed > 0) process.exitCode = 1;
    if (json) return printJson({ ok: failed === 0, findings: rows });
    await print([
      BLANK,
      failed > 0 ? line(`${failed} of ${rows.length} failed.`, "bad") : line("Nothing failed.", "good"),
    ]);
  });

function findingLines({ status, name, detail, remedy }: Finding): Line[] {
  const [first = "", ...rest] = detail.split("\n");
  const start = `${status === "fail" ? "FAIL" : status}  ${name.padEnd(NAME_WIDTH - 2)}  `;
  return [line(start + first, TONES[status]), ...block([...rest, remedy ?? ""].join("\n"), " ".repeat(start.length))];
}
