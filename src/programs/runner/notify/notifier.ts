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
import { post, type Route } from "./post.js";

const PROBE_MS = 5_000;

/** Sends the journal's events to the webhooks. Nothing waits for a delivery, so a message may outlast its run. */
export class Notifier {
  private notify: Notify | undefined;
  private outboxes: Outbox[] = [];
  /** Failures go to the newest journal: an older one may have been replaced. */
  private journal: Journal | undefined;

  watch({ journal, spec }: Job): void {
    this.journal = journal;
    this.setWebhooks(spec.notify, spec.runnerToken);
    if (spec.work.job === "audit") return;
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
