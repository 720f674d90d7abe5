import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import pLimit from "p-limit";
import { credentialTestCommand } from "../../../providers/credential-test.js";
import { writeEnvironment } from "../environment.js";
import { placeExtensions } from "../extensions.js";
import type { Journal } from "../journal.js";
import { receiveCommits } from "../landing/repository.js";
import { runTool } from "../process/tool.js";
import { answer, tell } from "../steering.js";
import type { Supervisor } from "../supervisor.js";
import { inventory } from "../workspace/inventory.js";
import { receiveObjects } from "../workspace/lfs.js";
import { adoptBranch, listUncommitted } from "../workspace/mounted-tree.js";
import { receiveClone } from "../workspace/receive.js";
import { receiveSubmodule } from "../workspace/submodules.js";
import type { Exchange, Handlers } from "./http2.js";
import { saveSecret } from "./member-port.js";
import { readHandlers } from "./read-handlers.js";

const ANY_STATUS = Array.from({ length: 256 }, (_, status) => status);

export type RunHandlers = Handlers & Required<Pick<Handlers, "prepare" | "start" | "notify">>;

/** The requests that change the workspace, or start and steer a run. */
export function runHandlers(supervisor: Supervisor): RunHandlers {
  // Two controllers may be at work at once, and only one of them may change the workspace at a time.
  const exclusively = pLimit(1);
  const upload =
    <Params>(take: (params: Params, body: Readable) => Promise<unknown>) =>
    async (params: Params, exchange: Exchange) => {
      await exclusively(take, params, exchange.upload);
      return {};
    };

  return {
    inventory,
    prepare({ environment, secret }) {
      if (secret) saveSecret(secret);
      writeEnvironment(environment);
      return exclusively(inventory);
    },
    clone: upload(receiveClone),
    adopt: upload(adoptBranch),
    submodule: upload(receiveSubmodule),
    lfs: upload((_, body) => receiveObjects(body)),
    extensions: upload(({ extensions }, body) => placeExtensions(extensions, body)),
    commits: async (params, exchange) => ({ refused: await exclusively(receiveCommits, params, exchange.upload) }),
    uncommitted: (params) => exclusively(listUncommitted, params),

    async testCredential({ test }) {
      const { code, stdout, stderr } = await runTool(credentialTestCommand(test), { cwd: "/", accept: ANY_STATUS });
      return { code, stdout: stdout.toString(), stderr };
    },
    notify: ({ notify, runnerToken }) => supervisor.notifier.probe(notify, runnerToken),
    start: ({ spec }) => exclusively(() => supervisor.start(spec)),
    state: () => supervisor.state(),
    backlog: (params) => supervisor.inbox?.put(params) ?? { refused: "the run has ended" },
    reread: () => supervisor.inbox?.rereadTracker() ?? {},
    retry: (params) => supervisor.inbox?.retry(params) ?? { refused: "the run has ended", reopened: [] },
    tell: (params) => exclusively(async () => tell(await supervisor.steered(), params)),
    answer: (params) => exclusively(async () => answer(await supervisor.steered(), params)),
    branch: async ({ request }) => ({ refused: await supervisor.place(request) }),
    withdraw: async ({ id }) => ({ isWithdrawn: await supervisor.withdraw(id) }),
    stop({ now }) {
      supervisor.stop(now);
      return {};
    },
    follow(params, exchange) {
      const journal = supervisor.live(params.run);
      if (!journal) return readHandlers.follow(params, exchange);
      exchange.thenSend((output, signal) => followJournal(journal, output, signal));
      return {};
    },
  };
}

/** Sends a journal from its file at the reader's pace, so that a slow reader holds nothing up. */
function followJournal(journal: Journal, output: Writable, signal: AbortSignal): Promise<void> {
  async function* chunks() {
    for (let sent = 0; sent < journal.size || !journal.state.ending; ) {
      const { size } = journal;
      if (sent === size) await once(journal, "event", { signal });
      else yield* journal.read(sent, size);
      sent = size;
    }
  }
  return pipeline(chunks, output, { end: false, signal });
}
