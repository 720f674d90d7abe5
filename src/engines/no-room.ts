import { SandboxError } from "../base/errors.js";

/** A quota has refused a container for some seconds, for which there may be room once others have ended. */
export class NoRoom extends SandboxError {}

export function lacksRoom(error: unknown): boolean {
  return error instanceof NoRoom || (error instanceof Error && lacksRoom(error.cause));
}
