import { clockTime } from "../base/format.js";
import type { Denial } from "../controller/api/types.js";
import type { ProxyLogEntry } from "../egress/access-log.js";
import { allowCommand } from "../egress/network-faults.js";
import { BLANK, headedTable, type Line, line } from "./line.js";

export function proxyLogLine(decision: ProxyLogEntry): Line {
  const { time, allowed, method, host, port, path = "", reason, status, error, by } = decision;
  const notes = [allowed ? status : reason, error, by === "runner" && "by the runner"].filter(Boolean).join(", ");
  const request = `${method} ${host}:${port}${path}${notes && ` (${notes})`}`;
  return line(
    `${clockTime(time, true)}  ${allowed ? "allowed" : "denied "}  ${request}`,
    allowed ? undefined : "warning",
  );
}

export function denialLines(name: string, denials: Denial[]): Line[] {
  if (denials.length === 0) return [line(`The proxy of ${name} has refused nothing.`)];
  const rows = denials.flatMap(({ host, count, last, reasons, rules: [first = "-", ...more] }) => [
    [host, `${count}`, clockTime(last), reasons.join(", "), first],
    ...more.map((rule) => ["", "", "", "", rule]),
  ]);
  const example = denials.flatMap(({ rules }) => rules).slice(0, 1);
  return [
    ...headedTable([["HOST", "COUNT", "LAST", "REFUSED FOR", "RULE"], ...rows]),
    ...(example.length > 0 ? [BLANK, line(`To allow one that you trust: ${allowCommand(example, name)}`)] : []),
  ];
}
