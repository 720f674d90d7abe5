// Between one process of the agent's and the next, several steps ask the same of the workspace. They share one answer.

/** A user in a shell, or a server that setup started, changes files unannounced. So no answer outlasts a wait. */
const LIFETIME_MS = 1_000;

let disturbances = 0;

/** Says that the workspace may have changed, so that all that was seen of it is forgotten. */
export function disturb(): void {
  disturbances += 1;
}

/** What was seen of the workspace a moment ago. Never good enough to overwrite the agent's work by. */
export class JustSeen<T> {
  private seen: { value: T; disturbances: number; at: number } | undefined;

  get(): T | undefined {
    const { seen } = this;
    return seen?.disturbances === disturbances && Math.abs(Date.now() - seen.at) < LIFETIME_MS ? seen.value : undefined;
  }

  set(value: T): T {
    this.seen = { value, disturbances, at: Date.now() };
    return value;
  }
}
