import { text } from "node:stream/consumers";
import { Command, CommanderError, Option } from "commander";
import { explain, SandboxError, UsageError } from "../../base/errors.js";
import { isUnderway } from "../../run/detach.js";
import type { RunEvent } from "../../run/events.js";
import { apply } from "../../run/reduce.js";
import { emptyState } from "../../run/state.js";
import { summarize } from "../../run/summary.js";
import { eventView } from "../../views/events.js";
import { fetchedLines } from "../../views/fetched.js";
import { BLANK, line } from "../../views/line.js";
import { statusLines, statusOf } from "../../views/status.js";
import { exitCodeOf, summaryLines } from "../../views/summary.js";
import { canAsk } from "../cli/confirm.js";
import { showFailure } from "../cli/failure.js";
import { print, printJson } from "../cli/output.js";
import { showProgress } from "../cli/progress.js";
import { activeRun, type Control, follow, stop, takeControl } from "./control.js";
import { fetch } from "./fetch.js";
import { startKeeper } from "./keeper.js";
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
  .addOption(
    new Option("--on-red <action>", "if a check is red before any change (default: stop, on a terminal)").choices([
      "stop",
      "continue",
    ]),
  )
  .option("--with-changes", "send your uncommitted changes too, as one commit")
  .option("-d, --detach", "leave once the model has given its first answer")
  .action(async (name: string | undefined, { detach, ...flags }: StartFlags & { detach?: boolean }) => {
    await awaitProxy();
    const keep = startKeeper();
    const control = await takeControl(process.env, name);
    const started = await start(control, { ...flags, interactive: canAsk() }, showProgress);
    keep(started.run);
    process.exitCode = await watch(control, started, detach && started.run > 0);
  });
program.command("keep", { hidden: true }).action(async () => {
  const control = await takeControl(process.env);
  const run = Number(await text(process.stdin));
  if (!run) return;
  for await (const event of follow(run)) await keepUp(control, event);
  await fetch(control, "all");
});
program
  .command("logs [NAME]")
  .description("show the last run, and follow it while it goes on")
  .addOption(new Option("-f, --follow").hideHelp())
  .action(async (name: string | undefined) => {
    const control = await takeControl(process.env, name);
    await watch(control, { run: (await activeRun())?.run ?? control.lastRun?.number ?? 0, since: 0 });
  });
program
  .command("status [NAME]")
  .description("show how far the last run has come")
  .option("--json", "print JSON")
  .action(async (given: string | undefined, { json }: { json?: boolean }) => {
    // This fails unless the agent's container is running. Only Compose knows about the proxy's.
    await activeRun();
    const { name, repository, lastRun } = await takeControl(process.env, given);
    const known = { name, branch: `sandbox/${name}`, repository: { id: repository.id, path: null }, createdAt: null };
    const containers = { agent: true, proxy: true };
    const status = statusOf({ ...known, containers }, lastRun);
    await (json ? printJson({ ...status, containers: undefined }) : print(statusLines(status)));
  });
program
  .command("stop [NAME]")
  .description("end the run after this iteration")
  .option("--now", "end it at once")
  .action(async (name: string | undefined, { now = false }: { now?: boolean }) => {
    await takeControl(process.env, name);
    const isRunning = await activeRun();
    if (isRunning) await stop(now);
    await print([line(isRunning ? "The run was asked to stop. Watch it end: sandbox logs" : "No run is going on")]);
  });
program
  .command("fetch [NAME]")
  .description("bring the work into the repository")
  .action(async (name: string | undefined) => {
    const control = await takeControl(process.env, name);
    const fetched = await fetch(control, "all");
    await print(fetched ? fetchedLines(control.name, fetched) : [line("There is no work yet. Start with: sandbox up")]);
  });

/** Commands that a run's view names, and that are done otherwise here. */
const ELSEWHERE = {
  allow: "Add the rule to the file allowlist, then: docker compose restart proxy",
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

async function keepUp(control: Control, event: RunEvent): Promise<void> {
  if (event.type !== "iteration.finished" || !event.accepted) return;
  await fetch(control, "commits").catch((error: unknown) => {
    showProgress({ type: "warning", text: `could not fetch yet: ${explain(error)}` });
  });
}

/** Shows a run, and fetches its work when it ends. Gives the exit status. */
async function watch(control: Control, { run, since }: { run: number; since: number }, untilReady = false) {
  const { name } = control;
  const view = eventView(name);
  const state = emptyState();
  for await (const event of follow(run)) {
    apply(state, event);
    if (event.seq < since) continue;
    await print(view(event));
    if (!untilReady || !isUnderway(event)) continue;
    await print([BLANK, line("The run goes on, and its commits arrive. Follow it: sandbox logs", "good")]);
    return 0;
  }
  const summary = summarize(state);
  if (!state.ending) throw new SandboxError("the run was interrupted", { remedy: "Resume it with: sandbox up" });
  if (run > 0) {
    await print([BLANK, ...summaryLines(name, summary), BLANK]);
    await print(fetchedLines(name, await fetch(control, "all")));
  } else if (summary.stopReason === "done") await print([line(`${name} is set up`, "good")]);
  else throw new SandboxError(summary.why ?? "setup failed", { detail: summary.detail ?? undefined });
  return exitCodeOf(summary.stopReason);
}

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = error instanceof CommanderError ? (error.exitCode === 0 ? 0 : 2) : showFailure(error, false);
}
