import { list, shellWord } from "../base/format.js";
import { canBeAllowed, type ProxyLogEntry, ruleFor } from "./access-log.js";

// To a program behind the proxy, most network faults look like a broken TLS handshake. These name the real ones.

export type NetworkFault = { cause: string; remedy: string };

const MOST_HOSTS = 3;
export const CHECK_CONNECTION = "Check the engine's connection and DNS. Behind a company proxy, set HTTPS_PROXY.";

/** By Squid's name for the error. */
const ERRORS: Record<string, (hosts: string) => NetworkFault> = {
  ERR_DNS_FAIL: (hosts) => ({ cause: `the proxy cannot resolve ${hosts}`, remedy: CHECK_CONNECTION }),
  ERR_CONNECT_FAIL: (hosts) => ({ cause: `the proxy cannot connect to ${hosts}`, remedy: CHECK_CONNECTION }),
  ERR_SECURE_CONNECT_FAIL: (hosts) => ({
    cause: `the certificate of ${hosts} is not trusted`,
    remedy: "If the host has a private CA, or your network inspects TLS, name the CA in `network.ca`.",
  }),
};

export function formatAddress({ scheme, host, port }: ProxyLogEntry): string {
  return port === (scheme === "http" ? 80 : 443) ? host : `${host}:${port}`;
}

/** One fault for each kind of thing that went wrong in these log entries. */
export function networkFaults(entries: ProxyLogEntry[]): NetworkFault[] {
  const refused = entries.filter(({ allowed }) => !allowed);
  const errors = new Set(entries.flatMap(({ error }) => error ?? []));
  const failures = [...errors].map((error) => {
    const hosts = listHosts(entries.filter((entry) => entry.error === error));
    return (
      ERRORS[error]?.(hosts) ?? { cause: `the proxy got no answer from ${hosts} (${error})`, remedy: CHECK_CONNECTION }
    );
  });
  return refused.length > 0 ? [refusal(refused), ...failures] : failures;
}

function refusal(refused: ProxyLogEntry[]): NetworkFault {
  const rules = [...new Set(refused.filter(canBeAllowed).map(ruleFor))].slice(0, MOST_HOSTS);
  return {
    cause: `the proxy refused ${listHosts(refused)}`,
    remedy: rules.length > 0 ? `If setup needs it: ${allowCommand(rules)}` : "See why: sandbox denied",
  };
}

export function allowCommand(rules: string[], sandbox?: string): string {
  return ["sandbox allow", ...rules.map(shellWord), ...(sandbox ? ["--name", sandbox] : [])].join(" ");
}

function listHosts(entries: ProxyLogEntry[]): string {
  return list([...new Set(entries.map(formatAddress))], MOST_HOSTS);
}
