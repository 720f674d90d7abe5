import { readFileSync } from "node:fs";
import { Command } from "commander";
import { assetPath } from "../../assets.js";
import { addAllow } from "./allow.js";
import { addAudit } from "./audit.js";
import { examples } from "./command.js";
import { addCompose } from "./compose.js";
import { addDemo } from "./demo.js";
import { addDenied } from "./denied.js";
import { addDoctor } from "./doctor.js";
import { addDown } from "./down.js";
import { addExec } from "./exec.js";
import { addFetch } from "./fetch.js";
import { addImage } from "./image.js";
import { addInit } from "./init.js";
import { addLogs } from "./logs.js";
import { addLs } from "./ls.js";
import { addMerge } from "./merge.js";
import { addPr } from "./pr.js";
import { addPrune } from "./prune.js";
import { addReport } from "./report.js";
import { addRm } from "./rm.js";
import { addShell } from "./shell.js";
import { addStatus } from "./status.js";
import { addStop } from "./stop.js";
import { addTasks } from "./tasks.js";
import { addUp } from "./up.js";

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
