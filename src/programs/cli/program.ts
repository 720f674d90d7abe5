import { readFileSync } from "node:fs";
import { Command } from "commander";
import { assetPath } from "../../assets.js";
import { examples } from "./command.js";
import { addAllow } from "./commands/allow.js";
import { addAudit } from "./commands/audit.js";
import { addCompletion } from "./commands/completion.js";
import { addCompose } from "./commands/compose.js";
import { addDemo } from "./commands/demo.js";
import { addDenied } from "./commands/denied.js";
import { addDoctor } from "./commands/doctor.js";
import { addDown } from "./commands/down.js";
import { addExec } from "./commands/exec.js";
import { addFetch } from "./commands/fetch.js";
import { addImage } from "./commands/image.js";
import { addInit } from "./commands/init.js";
import { addLogs } from "./commands/logs.js";
import { addLs } from "./commands/ls.js";
import { addMerge } from "./commands/merge.js";
import { addPr } from "./commands/pr.js";
import { addPrune } from "./commands/prune.js";
import { addReport } from "./commands/report.js";
import { addRm } from "./commands/rm.js";
import { addShell } from "./commands/shell.js";
import { addStatus } from "./commands/status.js";
import { addStop } from "./commands/stop.js";
import { addTasks } from "./commands/tasks.js";
import { addUp } from "./commands/up.js";

/** In the order of --help. */
const COMMANDS = [
  addUp,
  addLogs,
  addStatus,
  addLs,
  addReport,
  addShell,
  addExec,
  addStop,
  addFetch,
  addMerge,
  addPr,
  addDown,
  addRm,
  addPrune,
  addAllow,
  addDenied,
  addTasks,
  addAudit,
  addImage,
  addInit,
  addCompose,
  addDoctor,
  addDemo,
  addCompletion,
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
    .option("--debug", "show the stack trace of an error")
    .configureHelp({ showGlobalOptions: true })
    .addHelpText("after", examples("sandbox up --template php-8.4", "sandbox up --help"))
    .addHelpText("after", EXIT_STATUS)
    .exitOverride();
  for (const add of COMMANDS) add(program);
  for (const command of program.commands) command.showHelpAfterError(`  See: sandbox ${command.name()} --help`);
  return program.showHelpAfterError("  See: sandbox --help");
}
