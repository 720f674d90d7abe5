import type { ProxyLogEntry } from "../egress/access-log.js";
import { clockTime, type Line, line } from "./line.js";

export function proxyLogLine(decision: ProxyLogEntry): Line {
  const { time, allowed, method, host, port, path = "", reason, status, error, by } = decision;
  const notes = [allowed ? status : reason, error, by === "runner" && "by the runner"].filter(Boolean).join(", ");
  const request = `${method} ${host}:${port}${path}${notes && ` (${notes})`}`;
  return line(
    `${clockTime(time, true)}  ${allowed ? "allowed" : "denied "}  ${request}`,
    allowed ? undefined : "warning",
  );
}
