import { basename, resolve } from "node:path";
import { Command } from "commander";
import { assetPath } from "../../../assets.js";
import { shellWord } from "../../../base/format.js";
import type { RunEvent, Target } from "../../../controller/api/results.js";
import { eventView } from "../../../views/events.js";
import { BLANK, type Line, line } from "../../../views/line.js";
import { exitCodeOf, summaryLines } from "../../../views/summary.js";
import { examples, someText, targetOf } from "../command.js";
import { print, tell } from "../terminal.js";

export const demoCommand = new Command("demo")
  .summary("Watch a run on an example app. It needs no account.")
  .description(
    "Copy a small PHP app to a new folder and work through its three tasks, with the real image, proxy, Postgres, " +
      "Chromium and Claude Code. The model is scripted, unless you add --live. Ctrl-C stops it and clears up.",
  )
  .argument("[FOLDER]", "a new or empty folder (default: a temporary one)", someText)
  .option("--live", "use the real model, with your credential")
  .addHelpText("after", examples("sandbox demo", "sandbox demo --live ~/shelf"))
  .action(async (folder: string | undefined, { live = false }: { live?: boolean }, command: Command) => {
    process.exitCode = await showDemo({ ...targetOf(command), folder: folder && resolve(folder), live });
  });

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

const SCRIPTED = [
  line("The model in this demo is scripted: no account is used, and its cost and tokens are made up.", "warning"),
  line("The rest is real: the image, the proxy, Postgres, Chromium, Claude Code and the checks."),
];

/** Returns the exit status. */
async function showDemo(given: Target & { folder?: string; live: boolean }): Promise<number> {
  const { prepareDemo, runDemo } = await import("../../../controller/api/project.js");

  if (!given.live) await print([...SCRIPTED, BLANK]);
  const demo = await prepareDemo(given);
  const { name, branch, repository } = demo.sandbox;

  const stopping = new AbortController();
  const stop = (signal: string) => {
    if (signal === "SIGINT" && !stopping.signal.aborted) tell([BLANK, line("Stopping, and clearing up.", "warning")]);
    stopping.abort();
  };
  const view = eventView(name);
  // The terminal may be gone, and a write to it would end this process before it has cleared up.
  const show = async (event: RunEvent) => (stopping.signal.aborted ? undefined : print(view(event)));
  for (const signal of SIGNALS) process.on(signal, stop);
  const summary = await runDemo(demo, show, stopping.signal).finally(() => {
    for (const signal of SIGNALS) process.off(signal, stop);
  });

  const reminder = given.live ? [] : [line("The model was scripted. For the real one, add --live.", "warning")];
  await print([BLANK, ...summaryLines(name, summary), BLANK, ...reminder, ...whatNext(repository.root, branch)]);
  return exitCodeOf(summary.stopReason);
}

function whatNext(folder: string, branch: string): Line[] {
  const settings = Object.entries(process.env).filter(([name]) =>
    /^(SANDBOX_ENGINE|DOCKER_HOST|KUBECONFIG)$/.test(name),
  );
  const commands = [
    `cd ${shellWord(folder)}`,
    ...settings.flatMap(([name, value]) => (value ? `export ${name}=${shellWord(value)}` : [])),
    `git log --stat main..${branch}`,
    `${ownCommand()} report`,
    `${ownCommand()} logs --prompts`,
    `${ownCommand()} rm`,
  ];
  return [
    line(`The checked commits are on the branch ${branch}, in ${folder}`, "good"),
    line("To see them and the report, read what the agent was told, and delete the stopped sandbox:"),
    ...commands.map((command) => line(`  ${command}`)),
  ];
}

/** Under `npm start` or npx, `sandbox` is not on the PATH of the user's own shell. */
function ownCommand(): string {
  const isInstalled = basename(process.argv[1] ?? "") === "sandbox" && !process.env.npm_command;
  return isInstalled ? "sandbox" : `node ${shellWord(assetPath("dist/cli.js"))}`;
}
