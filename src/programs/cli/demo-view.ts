import { basename } from "node:path";
import { assetPath } from "../../assets.js";
import { type DemoOptions, prepareDemo, runDemo } from "../../controller/demo/demo.js";
import type { Sandbox } from "../../controller/sandbox/sandbox.js";
import { branchOf } from "../../git/names.js";
import type { RunEvent } from "../../run/events.js";
import { eventView } from "../../views/events.js";
import { BLANK, type Line, line, shellWord } from "../../views/line.js";
import { exitCodeOf, summaryLines } from "../../views/summary.js";
import { print, tell } from "./output.js";
import { showProgress } from "./progress.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

const SCRIPTED = [
  line("The model in this demo is scripted: no account is used, and its cost and tokens are made up.", "warning"),
  line("The rest is real: the image, the proxy, Postgres, Chromium, Claude Code and the checks."),
];

/** All of `sandbox demo`. Gives the exit status. */
export async function showDemo(given: Pick<DemoOptions, "folder" | "name" | "live">): Promise<number> {
  if (!given.live) await print([...SCRIPTED, BLANK]);
  const demo = await prepareDemo({ ...given, env: process.env, emit: showProgress });
  const { name } = demo.sandbox.identity;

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
  await print([BLANK, ...summaryLines(name, summary), BLANK, ...reminder, ...whatNext(demo.sandbox)]);
  return exitCodeOf(summary.stopReason);
}

function whatNext({ repository, identity }: Sandbox): Line[] {
  const branch = branchOf(identity.name);
  const { DOCKER_HOST } = process.env;
  const commands = [
    `cd ${shellWord(repository.root)}`,
    ...(DOCKER_HOST ? [`export DOCKER_HOST=${shellWord(DOCKER_HOST)}`] : []),
    `git log --stat main..${branch}`,
    `${ownCommand()} report`,
    `${ownCommand()} logs --prompts`,
    `${ownCommand()} rm`,
  ];
  return [
    line(`The checked commits are on the branch ${branch}, in ${repository.root}`, "good"),
    line("To see them and the report, read what the agent was told, and delete the stopped sandbox:"),
    ...commands.map((command) => line(`  ${command}`)),
  ];
}

/** Under `npm start` or npx, `sandbox` is not on the PATH of the user's own shell. */
function ownCommand(): string {
  const isInstalled = basename(process.argv[1] ?? "") === "sandbox" && !process.env.npm_command;
  return isInstalled ? "sandbox" : `node ${shellWord(assetPath("dist/cli.js"))}`;
}
