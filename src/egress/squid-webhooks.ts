import { NOTIFIER_SCHEME } from "../wire/webhooks.js";
import type { EgressPolicy } from "./policy.js";
import { hostRegex } from "./squid-target.js";

/**
 * The runner's tunnels to its webhooks, by the section of the config. They are never read or logged, whatever other
 * rules say of their hosts, and may lead to a private address: the user alone chooses them.
 */
export function webhookLines({ webhooks = [] }: EgressPolicy, runnerToken: string) {
  return {
    beforeLog: ["acl notifier note notifier", "access_log none notifier"],
    access: [
      `acl notifier_token req_header Proxy-Authorization ^${NOTIFIER_SCHEME}.${runnerToken}$`,
      "acl mark_notifier annotate_client notifier=1",
      "http_access deny CONNECT notifier_token mark_notifier !all",
      ...webhooks.flatMap(({ host, port }, index) => [
        `acl w${index}_host dstdom_regex -n -i ${hostRegex(host)}`,
        `acl w${index}_port port ${port}`,
        `http_access allow CONNECT notifier w${index}_port w${index}_host`,
      ]),
      "http_access deny notifier refuse_host",
    ],
    beforeHello: ["ssl_bump splice step1 notifier"],
  };
}
