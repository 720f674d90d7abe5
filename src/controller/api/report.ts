export { reportMarkdown } from "../../report/forms/markdown.js";
export { findReport, findReports } from "../report/find.js";
export { buildPage } from "../report/page.js";
