import { readFileSync } from "node:fs";
import { messageOf } from "../../../base/errors.js";
import { PROXY_HOST, PROXY_PORT } from "../../../egress/access-log.js";
import type { RunEvent } from "../../../run/events.js";
import { notifications } from "../../../run/notifications.js";
import type { Notify } from "../../../wire/webhooks.js";
import { ADDED_CAS } from "../environment.js";
import type { Job } from "../job.js";
import type { Journal } from "../journal.js";
import { Outbox } from "./outbox.js";
import type { Route } from "./post.js";

const PROBE_MS = 5_000;

/** Tells the webhooks what the journal records. Nothing waits for it, and a message may outlast its run. */
export class Notifier {
  private notify: Notify | undefined;
  private outboxes: Outbox[] = [];
  /** Failures go to the newest journal: an older one may have been replaced. */
  private journal: Journal | undefined;

  watch({ journal, spec }: Job): void {
    this.journal = journal;
    this.aim(spec.notify, spec.runnerToken);
    if (spec.work.job === "audit") return;
    const notificationOf = notifications(journal.state);
    const tell = async (event: RunEvent) => {
      const notification = this.notify && notificationOf(event, this.notify);
      if (notification) await Promise.all(this.outboxes.map((outbox) => outbox.send(notification)));
    };
    journal.on("event", (events: RunEvent[]) => {
      // A full disk can keep even the failure from being written down.
      for (const event of events) tell(event).catch((error) => process.stderr.write(`notify: ${messageOf(error)}\n`));
    });
  }

  /** Takes these webhooks, also for a run that is going on, and connects to each without posting. */
  async probe(notify: Notify, runnerToken: string): Promise<{ warnings: string[] }> {
    this.aim(notify, runnerToken);
    const warnings = notify.webhooks.map(async ({ label, url }) => {
      // Loaded late, since HTTP and TLS would slow the start of every sandbox.
      const { post } = await import("./post.js");
      const failure = await post(routeOf(runnerToken), new URL(url), PROBE_MS);
      return failure ? `notifications may not arrive at ${label}: ${failure.why}` : [];
    });
    return { warnings: (await Promise.all(warnings)).flat() };
  }

  private aim(notify: Notify | undefined, runnerToken: string): void {
    this.notify = notify;
    this.outboxes = (notify?.webhooks ?? []).map(
      (webhook) =>
        new Outbox(webhook, routeOf(runnerToken), (failure) =>
          this.journal?.append({ type: "notification.failed", ...failure }),
        ),
    );
  }
}

function routeOf(runnerToken: string): Route {
  return { proxy: { host: PROXY_HOST, port: PROXY_PORT }, runnerToken, ca: readFileSync(ADDED_CAS, "utf8") };
}
