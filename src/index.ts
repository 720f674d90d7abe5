// The library's public face. All that it exports is promised, so it exports little.

export { SandboxError, UsageError } from "./base/errors.js";
export { allow, denied, down, fetch, list, remove, status, stop, tasks } from "./controller/api/commands.js";
export { events } from "./controller/api/events.js";
export { report, reports } from "./controller/api/report.js";
export { merge, pr, prune } from "./controller/api/shipping.js";
export type * from "./controller/api/shipping-types.js";
export type * from "./controller/api/types.js";
export { up } from "./controller/api/up.js";
export type * from "./report/report.js";
