import { text } from "node:stream/consumers";
import { Command, Option } from "commander";
import { SandboxError, UsageError } from "../../base/errors.js";
import { fetchWork } from "../../controller/sandbox/fetch.js";
import { followRun, type RunToFollow } from "../../controller/sandbox/follow.js";
import type { BasicSandbox } from "../../controller/sandbox/sandbox.js";
import { statusOf } from "../../controller/sandbox/state.js";
import { answerTask, tellRun } from "../../controller/sandbox/steer.js";
import { askToStop } from "../../controller/sandbox/stop.js";
import { eventView } from "../../views/events.js";
import { fetchedLines } from "../../views/fetched.js";
import { BLANK, line } from "../../views/line.js";
import { statusLines } from "../../views/status.js";
import { answeredLines, toldLines } from "../../views/steering.js";
import { exitCodeOf, summaryLines } from "../../views/summary.js";
import { onRedOption, someText } from "../cli/command.js";
import { showFailure } from "../cli/failure.js";
import { canAsk, print, printJson, showProgress } from "../cli/terminal.js";
import { type Control, startBackgroundFetcher, takeControl } from "./control.js";
import { awaitProxy, serve } from "./serve.js";
import { type StartFlags, start } from "./start.js";

// The `sandbox` command inside a Compose project's control container.

const program = new Command("sandbox").description("Drive this Compose project's sandbox.").exitOverride();
program.command("serve", { hidden: true }).action(() => serve(showProgress));
// The views name the sandbox in the commands that they suggest, so each command takes its name.
program
  .command("up [NAME]")
  .description("set up, work through the backlog, and follow the run. Ctrl-C leaves it going")
  .option("--no-loop", "set the sandbox up, and start no run")
  .option("--retry", "reopen the blocked tasks, with what went wrong in their prompts")
  .addOption(onRedOption())
  .option("--with-changes", "send your uncommitted changes too, as one commit")
  .option("-d, --detach", "leave once the model has given its first answer")
  .action(async (name: string | undefined, { detach, ...flags }: StartFlags & { detach?: boolean }) => {
    await awaitProxy();
    const keep = startBackgroundFetcher();
    await withControl(name, async (control) => {
      const started = await start(control, { ...flags, interactive: canAsk() });
      keep(started.run);
      process.exitCode = await watch(control.sandbox, started, detach && started.run > 0);
    });
  });
program.command("keep", { hidden: true }).action(() =>
  withControl(undefined, async ({ sandbox }) => {
    const run = Number(await text(process.stdin));
    if (!run) return;
    await followRun(sandbox, { run, since: 0 }, { onEvent: () => undefined });
    await fetchWork(sandbox);
  }),
);
program
  .command("logs [NAME]")
  .description("show the last run, and follow it while it goes on")
  .addOption(new Option("-f, --follow").hideHelp())
  .action((name: string | undefined) =>
    withControl(name, async ({ sandbox, lastRun }) => {
      await watch(sandbox, { run: (await sandbox.activeRun())?.run ?? lastRun?.number ?? 0, since: 0 });
    }),
  );
program
  .command("status [NAME]")
  .description("show how far the last run has come")
  .option("--json", "print JSON")
  .action((given: string | undefined, { json }: { json?: boolean }) =>
    withControl(given, async ({ sandbox, lastRun }) => {
      // This fails unless the agent's container is running. Only Compose knows about the proxy's.
      await sandbox.activeRun();
      const { name, branch, repository } = sandbox;
      const known = { name, branch, repository: { id: repository.id, path: null }, createdAt: null };
      const status = statusOf({ ...known, containers: { agent: true, proxy: true } }, lastRun);
      await (json ? printJson({ ...status, containers: undefined }) : print(statusLines(status)));
    }),
  );
program
  .command("stop [NAME]")
  .description("end the run after this iteration")
  .option("--now", "end it at once")
  .action((name: string | undefined, { now = false }: { now?: boolean }) =>
    withControl(name, async ({ sandbox }) => {
      const isRunning = await sandbox.activeRun();
      if (isRunning) await askToStop(sandbox, now);
      await print([line(isRunning ? "The run was asked to stop. Watch it end: sandbox logs" : "No run is going on")]);
    }),
  );
program
  .command("tell")
  .description("add a note to the run's later prompts")
  .argument("<TEXT>", "the note, in quotes", someText)
  .option("--task <id>", "add it to this task's prompts alone", someText)
  .addOption(new Option("--name <name>").hideHelp())
  .action((text: string, { task, name }: { task?: string; name?: string }) =>
    withControl(name, async ({ sandbox }) => print(toldLines(await tellRun(sandbox, { text, task })))),
  );
program
  .command("answer")
  .description("answer a blocked task, and reopen it")
  .argument("<TASK>", "the id of a blocked task", someText)
  .argument("<TEXT>", "the answer, in quotes", someText)
  .addOption(new Option("--name <name>").hideHelp())
  .action((task: string, text: string, { name }: { name?: string }) =>
    withControl(name, async ({ sandbox }) => print(answeredLines(await answerTask(sandbox, { task, text })))),
  );
program
  .command("fetch [NAME]")
  .description("bring the work into the repository")
  .action((name: string | undefined) =>
    withControl(name, async ({ sandbox }) => {
      const fetched = await fetchWork(sandbox);
      await print(
        fetched ? fetchedLines(sandbox.name, fetched) : [line("There is no work yet. Start with: sandbox up")],
      );
    }),
  );

/** Commands that a run's view names, and that are done otherwise here. */
const ELSEWHERE = {
  allow: "Add the rule to the file allowlist, then: docker compose restart proxy",
  sync: "A run syncs by itself, when it starts and while you follow it: sandbox up",
  shell: "Open one where the agent works: docker compose exec agent sandbox shell",
  exec: "Run it where the agent works: docker compose exec agent sandbox exec -- COMMAND",
};
for (const [name, remedy] of Object.entries(ELSEWHERE)) {
  program
    .command(name, { hidden: true })
    .allowUnknownOption()
    .allowExcessArguments()
    .action(() => {
      throw new UsageError(`the control container has no \`sandbox ${name}\``, { remedy });
    });
}

/** Shows a run, and fetches its work when it ends. Returns the exit status. */
async function watch(sandbox: BasicSandbox, started: RunToFollow, untilReady = false): Promise<number> {
  const { name } = sandbox;
  const view = eventView(name);
  const summary = await followRun(sandbox, started, { onEvent: (event) => print(view(event)), untilReady });
  if (!summary.stopReason) {
    await print([BLANK, line("The run goes on, and its commits arrive. Follow it: sandbox logs", "good")]);
    return 0;
  }
  if (started.run > 0) {
    await print([BLANK, ...summaryLines(name, summary), BLANK]);
    await print(fetchedLines(name, await fetchWork(sandbox)));
  } else if (summary.stopReason === "done") await print([line(`${name} is set up`, "good")]);
  else throw new SandboxError(summary.why ?? "setup failed", { detail: summary.detail ?? undefined });
  return exitCodeOf(summary.stopReason);
}

async function withControl(name: string | undefined, work: (control: Control) => Promise<unknown>): Promise<void> {
  const control = await takeControl({ env: process.env, emit: showProgress }, name);
  await using _ = control.sandbox;
  await work(control);
}

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = showFailure(error, false);
}
