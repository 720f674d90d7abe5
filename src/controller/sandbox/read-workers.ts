import pLimit from "p-limit";
import { together } from "../../base/together.js";
import { lacksRoom } from "../../engines/no-room.js";
import type { Member } from "../../wire/members.js";
import type { BasicSandbox } from "./sandbox.js";

const MOST_AT_ONCE = 4;
/** The members that a run has freed end within this time, and so make room. */
const ROOM_MS = 25_000;

/**
 * Has `read` visit each worker among these members. A stopped one takes a container of its own, so a few go at once, and
 * each container ends with its visit. Those that a quota refuses go last, and one at a time.
 */
export async function readWorkers<T>(
  sandbox: BasicSandbox,
  members: Member[],
  read: (worker: number) => Promise<T>,
): Promise<T[]> {
  const [several, alone] = [pLimit(MOST_AT_ONCE), pLimit(1)];
  const visit = (worker: number) => read(worker).finally(() => sandbox.member(worker).closeReader());
  const workers = members.filter((member) => member !== "checker");
  const tries = workers.map((worker) => ({ worker, first: several(visit, worker) }));
  const outcomes = await Promise.allSettled(tries.map(({ first }) => first));
  if (outcomes.some((outcome) => outcome.status === "rejected" && lacksRoom(outcome.reason))) {
    // A freed member stays for as long as a command is connected to it.
    await together(...members.map((member) => sandbox.member(member).disconnect()));
  }
  const deadline = Date.now() + ROOM_MS;
  const retry = (worker: number): Promise<T> =>
    visit(worker).catch((error: unknown) =>
      lacksRoom(error) && Date.now() < deadline ? retry(worker) : Promise.reject(error),
    );
  return together(
    ...tries.map(({ worker, first }) =>
      first.catch((error: unknown) => (lacksRoom(error) ? alone(retry, worker) : Promise.reject(error))),
    ),
  );
}
