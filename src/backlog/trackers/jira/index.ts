import { grantsBelow } from "../../../egress/api-grants.js";
import type { Tracker } from "../tracker.js";
import { API_PATH, authorization, TOKEN_REMEDY } from "./access.js";

export const jira: Tracker = {
  title: "Jira",
  takesUrl: true,
  scope: { key: "project", pattern: /^[A-Z][A-Z0-9_]*$/, form: "KEY" },
  variables: () => ["JIRA_EMAIL", "JIRA_API_TOKEN"],
  async findToken(env) {
    const [email, token] = [env.JIRA_EMAIL?.trim(), env.JIRA_API_TOKEN?.trim()];
    return email && token ? `${email}:${token}` : undefined;
  },
  tokenRemedy: () => TOKEN_REMEDY,
  grants({ url, repository }, token) {
    const api = grantsBelow(url + API_PATH, authorization(token));
    const issue = `/issue/${repository}-#`;
    return [
      api(
        ["GET"],
        "/myself",
        "/mypermissions",
        "/user/assignable/search",
        `/project/${repository}`,
        issue,
        `${issue}/*`,
      ),
      api(["POST"], "/search/jql", "/issue/bulkfetch", "/issue", `${issue}/comment`, `${issue}/transitions`),
      api(["PUT", "DELETE"], `${issue}/comment/#`),
    ];
  },
  closingTrailer: (id) => `Closes ${id}`,
  claimsRemedy: ({ repository }, holder) => `Delete the comments that name ${holder} on the issues of ${repository}.`,
  loadIssueApi: async () => (await import("./issues.js")).issueApi,
};
