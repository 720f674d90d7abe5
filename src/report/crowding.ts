import { size } from "../base/format.js";

/** A running sandbox, with its memory in bytes. */
export type Tenant = { used: number; limit: number };

/** What the sandboxes may take together. The rest is for their proxies and the engine itself. */
export const MEMORY_SHARE = 0.9;

/**
 * Two default limits always add up to more than the engine has, and that alone does no harm. So this warns only when
 * the sandboxes also use more than half of it already.
 */
export function crowdingWarning(tenants: Tenant[], memory: number): string | undefined {
  const sum = (key: keyof Tenant) => tenants.reduce((total, tenant) => total + tenant[key], 0);
  if (tenants.length < 2 || sum("limit") <= memory || sum("used") <= memory / 2) return undefined;
  return `${tenants.length} sandboxes use ${size(sum("used"))} of the engine's ${size(memory)} of memory. See them: sandbox ls --all`;
}
