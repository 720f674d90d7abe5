import { readFileSync } from "node:fs";
import { Command, Option } from "commander";
import { assetPath } from "../../assets.js";
import { examples } from "./command.js";
import { allowCommand } from "./commands/allow.js";
import { answerCommand } from "./commands/answer.js";
import { auditCommand } from "./commands/audit.js";
import { completionCommand } from "./commands/completion.js";
import { composeCommand } from "./commands/compose.js";
import { demoCommand } from "./commands/demo.js";
import { deniedCommand } from "./commands/denied.js";
import { doctorCommand } from "./commands/doctor.js";
import { downCommand } from "./commands/down.js";
import { execCommand } from "./commands/exec.js";
import { fetchCommand } from "./commands/fetch.js";
import { forwardCommand } from "./commands/forward.js";
import { imageCommand } from "./commands/image.js";
import { initCommand } from "./commands/init.js";
import { logsCommand } from "./commands/logs.js";
import { lsCommand } from "./commands/ls.js";
import { mergeCommand } from "./commands/merge.js";
import { planCommand } from "./commands/plan.js";
import { prCommand } from "./commands/pr.js";
import { pruneCommand } from "./commands/prune.js";
import { rejectCommand } from "./commands/reject.js";
import { reportCommand } from "./commands/report.js";
import { rmCommand } from "./commands/rm.js";
import { shellCommand } from "./commands/shell.js";
import { statusCommand } from "./commands/status.js";
import { stopCommand } from "./commands/stop.js";
import { syncCommand } from "./commands/sync.js";
import { tasksCommand } from "./commands/tasks.js";
import { tellCommand } from "./commands/tell.js";
import { upCommand } from "./commands/up.js";
import { complete } from "./complete.js";
import { printText } from "./terminal.js";

/** In the order of --help. */
const COMMANDS = [
  upCommand,
  logsCommand,
  statusCommand,
  lsCommand,
  reportCommand,
  tellCommand,
  answerCommand,
  shellCommand,
  execCommand,
  forwardCommand,
  stopCommand,
  fetchCommand,
  syncCommand,
  rejectCommand,
  mergeCommand,
  prCommand,
  downCommand,
  rmCommand,
  pruneCommand,
  allowCommand,
  deniedCommand,
  tasksCommand,
  planCommand,
  auditCommand,
  imageCommand,
  initCommand,
  composeCommand,
  doctorCommand,
  demoCommand,
  completionCommand,
];

const EXIT_STATUS = `
Exit status:
  0  everything is done         2  wrong usage, config or backlog
  1  something failed           3  the run ended with work left`;

export function createProgram(): Command {
  const { description, version } = JSON.parse(readFileSync(assetPath("package.json"), "utf8"));
  const program = new Command("sandbox")
    .description(`${description}.`)
    .version(version)
    .option("--name <name>", "the sandbox, in place of NAME")
    .addOption(new Option("--engine <name>", "where sandboxes run").choices(["docker", "podman", "kubernetes"]))
    .option("--debug", "show the stack trace of an error")
    .configureHelp({ showGlobalOptions: true })
    .addHelpText("after", examples("sandbox up --template php-8.4", "sandbox up --help"))
    .addHelpText("after", EXIT_STATUS)
    .exitOverride();
  // The programs that a command starts are to use the same engine.
  program.on("option:engine", (name: string) => {
    process.env.SANDBOX_ENGINE = name;
  });
  for (const command of COMMANDS) {
    program.addCommand(command);
    for (const each of [command, ...command.commands]) each.copyInheritedSettings(program);
  }
  // The completion scripts call this at each Tab, so they stay right when the commands change.
  program
    .command("__complete [WORD...]", { hidden: true })
    .action(async (words: string[]) => printText(`${(await complete(program, words)).join("\n")}\n`));
  for (const command of program.commands) command.showHelpAfterError(`  See: sandbox ${command.name()} --help`);
  return program.showHelpAfterError("  See: sandbox --help");
}
