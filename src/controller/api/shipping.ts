export { reportMarkdown } from "../../report/forms/markdown.js";
export { prune } from "../prune.js";
export { buildPage } from "../report/build.js";
export { findReport, findReports } from "../report/find.js";
export { merge } from "../ship/merge/index.js";
export { openPullRequest as pr } from "../ship/pull-request.js";
