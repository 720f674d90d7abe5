export { reportMarkdown } from "../../report/forms/markdown.js";
export { buildPage } from "../report/build.js";
export { findReport, findReports } from "../report/find.js";
