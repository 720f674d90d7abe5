import type { BranchAnswer, BranchRequest } from "../../../../wire/branch-request.js";
import type { Coordinator } from "../coordinator.js";
import { keepTip } from "../repository.js";
import { asOfNow } from "../user-commits.js";
import { requireWanted, Withdrawn } from "./change.js";
import { reject } from "./reject.js";
import { sync } from "./sync.js";
import { verify } from "./verify.js";

/** Does what the user has asked of the branch, and puts the answer into the job's journal. */
export async function answerRequest(coordinator: Coordinator, request: BranchRequest): Promise<BranchAnswer> {
  const { journal, state } = coordinator;
  const { id } = request;
  try {
    requireWanted(coordinator, id);
    journal.append({ type: "request.started", id });
    const answer = await (request.do === "sync"
      ? sync(coordinator, await asOfNow(state.good, request))
      : request.do === "reject"
        ? reject(coordinator, request)
        : verify(coordinator, request.commit));
    requireWanted(coordinator, id);
    journal.append({ type: "request.answered", id, ...answer });
    return answer;
  } catch (error) {
    if (!(error instanceof Withdrawn)) throw error;
    await keepTip(state.good);
    return { outcome: "refused", why: "the request was withdrawn" };
  }
}
