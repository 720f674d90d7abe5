import { SandboxError } from "../../base/errors.js";

/** No usable answer came: the network, a proxy or the tracker itself is down. Trying again later may help. */
export class TrackerUnavailable extends SandboxError {
  override readonly name: string = "TrackerUnavailable";
}

/** The tracker is unavailable until `resetsAt`, which is in milliseconds since 1970. */
export class TrackerRateLimited extends TrackerUnavailable {
  override readonly name = "TrackerRateLimited";

  constructor(
    tracker: string,
    readonly resetsAt: number,
  ) {
    super(`${tracker}'s rate limit is reached until ${new Date(resetsAt).toISOString()}`, {
      remedy: "Try again then.",
    });
  }
}

export class TrackerUnauthorized extends SandboxError {
  override readonly name = "TrackerUnauthorized";
}

/** The tracker understood the request and refused it with this HTTP status. */
export class TrackerRefused extends SandboxError {
  override readonly name = "TrackerRefused";

  constructor(
    readonly status: number,
    ...explanation: ConstructorParameters<typeof SandboxError>
  ) {
    super(...explanation);
  }
}

/** The result of a request, or undefined if the tracker refuses it with one of these statuses. */
export function unlessRefused<Result>(statuses: number[], request: Promise<Result>): Promise<Result | undefined> {
  return request.catch((error: unknown) => {
    if (error instanceof TrackerRefused && statuses.includes(error.status)) return undefined;
    throw error;
  });
}
