import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../base/errors.js";
import { PROXY_HOST, PROXY_PORT } from "../../../egress/access-log.js";
import type { EventOf, RunEvent } from "../../../run/events.js";
import { type Notification, notifications } from "../../../run/notifications.js";
import type { Notify, Webhook } from "../../../wire/webhooks.js";
import { ADDED_CAS } from "../environment.js";
import type { Job } from "../job.js";
import type { Journal } from "../journal.js";
import { FORMATS, post, type Route } from "./post.js";

const PROBE_MS = 5_000;

type Undelivered = Pick<EventOf<"notification.failed">, "webhook" | "title" | "why" | "again">;

/** `turn` is how long a message holds the next one back, so that they arrive in order unless one hangs. */
type Pace = { deadline: number; turn: number; retries: number[] };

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

/** Sends the journal's events to the webhooks. Nothing waits for a delivery, so a message may outlast its run. */
export class Notifier {
  private notify: Notify | undefined;
  private outboxes: Outbox[] = [];
  /** Failures go to the newest journal: an older one may have been replaced. */
  private journal: Journal | undefined;

  watch({ journal, spec }: Job): void {
    this.journal = journal;
    this.setWebhooks(spec.notify, spec.runnerToken);
    if (spec.work.job === "audit" || spec.work.job === "draft") return;
    const notificationFor = notifications(journal.state);
    const send = async (event: RunEvent) => {
      const notification = this.notify && notificationFor(event, this.notify);
      if (notification) await Promise.all(this.outboxes.map((outbox) => outbox.send(notification)));
    };
    journal.on("event", (events: RunEvent[]) => {
      // A full disk can keep even the failure from being written down.
      for (const event of events) send(event).catch((error) => process.stderr.write(`notify: ${messageOf(error)}\n`));
    });
  }

  /** Switches to these webhooks, even during a run, and tests the connection to each without posting. */
  async probe(notify: Notify, runnerToken: string): Promise<{ warnings: string[] }> {
    this.setWebhooks(notify, runnerToken);
    const warnings = notify.webhooks.map(async ({ label, url }) => {
      const failure = await post(proxyRoute(runnerToken), new URL(url), PROBE_MS);
      return failure ? `notifications may not arrive at ${label}: ${failure.why}` : [];
    });
    return { warnings: (await Promise.all(warnings)).flat() };
  }

  private setWebhooks(notify: Notify | undefined, runnerToken: string): void {
    this.notify = notify;
    this.outboxes = (notify?.webhooks ?? []).map(
      (webhook) =>
        new Outbox(webhook, proxyRoute(runnerToken), (failure) =>
          this.journal?.append({ type: "notification.failed", ...failure }),
        ),
    );
  }
}

function proxyRoute(runnerToken: string): Route {
  return { proxy: { host: PROXY_HOST, port: PROXY_PORT }, runnerToken, ca: readFileSync(ADDED_CAS, "utf8") };
}
