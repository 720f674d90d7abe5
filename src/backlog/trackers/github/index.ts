import { githubRunnerGrants } from "../../../egress/github.js";
import type { Tracker } from "../tracker.js";
import { holderOf } from "./label-format.js";
import { parseRemote } from "./remote.js";
import { githubToken } from "./token.js";

export const github: Tracker = {
  title: "GitHub",
  parseRemote,
  findToken: githubToken,
  tokenRemedy: "Run `gh auth login`, or export GH_TOKEN.",
  grants: githubRunnerGrants,
  closingTrailer: (id) => `Closes #${id}`,
  claimsRemedy: (repository, { name, place }) =>
    `Delete those that name ${holderOf(name, place)} at https://github.com/${repository}/labels?q=sandbox-claim`,
  // The HTTP client is slow to load, and most backlogs are files.
  connect: async ({ repository, labels }, route) =>
    (await import("./issues.js")).openIssues({ repository, labels, ...route }),
};
