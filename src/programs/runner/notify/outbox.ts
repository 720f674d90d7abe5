import { setTimeout as sleep } from "node:timers/promises";
import type { EventOf } from "../../../run/events.js";
import type { Notification } from "../../../run/notifications.js";
import type { Webhook } from "../../../wire/webhooks.js";
import { FORMATS } from "./formats.js";
import { post, type Route } from "./post.js";

export type Undelivered = Pick<EventOf<"notification.failed">, "webhook" | "title" | "why" | "again">;

/** `turn` is how long a message holds the next one back, so that they arrive in order unless one hangs. */
export type Pace = { deadline: number; turn: number; retries: number[] };

const PACE: Pace = { deadline: 10_000, turn: 2_000, retries: [1_000, 5_000, 30_000] };
const MOST_PENDING = 50;

/** The messages on their way to one webhook. */
export class Outbox {
  private turn: Promise<unknown> = Promise.resolve();
  private pending = 0;

  constructor(
    readonly webhook: Webhook,
    private readonly route: Route,
    private readonly onFailure: (failure: Undelivered) => void,
    private readonly pace = PACE,
  ) {}

  /** Delivers a notification, with retries. Only its first failure and its last are reported. */
  async send(notification: Notification): Promise<void> {
    const { label, format, on } = this.webhook;
    if (!on.includes(notification.occasion)) return;
    const report = (why: string, again: boolean) =>
      this.onFailure({ webhook: label, title: notification.title, why, again });
    if (this.pending >= MOST_PENDING && notification.occasion !== "end") {
      return report(`${MOST_PENDING} others are still waiting`, false);
    }

    const url = new URL(this.webhook.url);
    const attempt = () => post(this.route, url, this.pace.deadline, FORMATS[format](notification, url));
    const first = this.turn.then(attempt);
    this.turn = this.turn.then(() => Promise.race([Promise.allSettled([first]), sleep(this.pace.turn)]));
    this.pending += 1;
    try {
      let failure = await first;
      if (failure?.isTransient) report(failure.why, true);
      for (const delay of this.pace.retries) {
        if (failure?.isTransient) failure = await sleep(delay).then(attempt);
      }
      if (failure) report(failure.why, false);
    } finally {
      this.pending -= 1;
    }
  }
}
