import { explain } from "../../../base/errors.js";
import type { Worker } from "../crew/member.js";
import { catchUp } from "../landing/catch-up.js";
import { SetupError } from "../setup/steps.js";
import type { Loop } from "./context.js";
import { setUpOrRollBack } from "./rollback.js";

/** Brings a worker up to the branch and the backlog. */
export async function refresh(loop: Loop, worker: Worker): Promise<void> {
  await catchUp(loop, worker);
  await loop.source.writeBack?.(worker);
}

/** Runs the setup that a worker needs. After the first, a failure ends nothing, because the checks guard the branch. */
export async function setUp(loop: Loop, worker: Worker): Promise<void> {
  if (worker.dueSetup === "first") await setUpOrRollBack(loop, worker);
  else if (worker.dueSetup) {
    await worker.run("setUp", { how: "again" }).catch((error: unknown) => {
      if (!(error instanceof SetupError)) throw error;
      worker.notice("warning", `on the branch's new tip, ${explain(error)}`);
    });
  }
  worker.dueSetup = undefined;
}
