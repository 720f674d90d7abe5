import { startLocalGitHub } from "../github/local.js";
import { REPOSITORY } from "../github/state.js";
import { KEY } from "./issues.js";
import { JIRA_EMAIL } from "./jira.js";
import { linearSchema } from "./linear-schema.js";
import { ENTERPRISE, JIRA, OWN_GITLAB, TRACKER_HOSTS, trackersHandler } from "./server.js";

/** Every tracker's stand-in in this process, behind one proxy on loopback. */
export function startLocalTrackers() {
  return startLocalGitHub(TRACKER_HOSTS, (state) => trackersHandler(state, linearSchema));
}

/** Where each stand-in has the issues of the state. */
export const PLACES = {
  GitHub: { from: "github", repository: REPOSITORY },
  "GitHub Enterprise Server": { from: "github", repository: REPOSITORY, url: `https://${ENTERPRISE}` },
  GitLab: { from: "gitlab", repository: REPOSITORY },
  "GitLab on a server of its own": { from: "gitlab", repository: REPOSITORY, url: `https://${OWN_GITLAB}:8443/gitlab` },
  Linear: { from: "linear", repository: KEY },
  Jira: { from: "jira", repository: KEY, url: `https://${JIRA}` },
};

/** Connects to the stand-ins as this machine would. */
export function routeTo({ state, uri, ca }, from: string, token = state.token) {
  return { token: from === "jira" ? `${JIRA_EMAIL}:${token}` : token, proxy: { uri }, ca: [ca] };
}
