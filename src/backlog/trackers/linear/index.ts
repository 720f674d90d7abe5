import { grantsBelow } from "../../../egress/api-grants.js";
import type { Tracker } from "../tracker.js";
import { API_URL, TOKEN_REMEDY } from "./access.js";

export const linear: Tracker = {
  title: "Linear",
  usualUrl: "https://linear.app",
  takesUrl: false,
  scope: { key: "team", pattern: /^[A-Z0-9]+$/, form: "KEY" },
  variables: () => ["LINEAR_API_KEY"],
  findToken: async (env) => env.LINEAR_API_KEY?.trim() || undefined,
  tokenRemedy: () => TOKEN_REMEDY,
  // A personal key is the whole header.
  grants: (_, token) => [grantsBelow(API_URL, token)(["POST"], "/graphql")],
  closingTrailer: (id) => `Closes ${id}`,
  claimsRemedy: ({ repository }, holder) => `Delete the comments that name ${holder} on the issues of ${repository}.`,
  loadIssueApi: async () => (await import("./issues.js")).issueApi,
};
