// The library's public face. All that it exports is promised, so it exports little.

export { SandboxError, UsageError } from "./base/errors.js";
export * from "./controller/api/library/commands.js";
export * from "./controller/api/library/plan.js";
export * from "./controller/api/library/runs.js";
export * from "./controller/api/library/serving.js";
export * from "./controller/api/library/shipping.js";
export * from "./controller/api/library/steering.js";
export type * from "./controller/api/plan-types.js";
export type * from "./controller/api/serving-types.js";
export type * from "./controller/api/shipping-types.js";
export type * from "./controller/api/steering-types.js";
export type * from "./controller/api/types.js";
export type * from "./report/report.js";
