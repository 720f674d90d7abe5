import * as z from "zod";
import { UsageError } from "../../../base/errors.js";
import { forward as forwardTo } from "../forward.js";
import { serveReports } from "../serve-report.js";
import type { Forwarding, ForwardOptions, ServedReport, ServeReportOptions } from "../serving-types.js";
import { flag, parseOptions, positive } from "./options.js";

/** Makes ports of the sandbox reachable on this machine's loopback, until the result is closed. */
export async function forward(options: ForwardOptions): Promise<Forwarding> {
  const shape = { ports: z.array(z.union([z.number(), z.string()])).min(1), worker: positive, checker: flag };
  const [target, { ports, worker, checker }] = parseOptions("forward", shape, options);
  if (checker && worker) throw new UsageError("forward takes a worker or the checker, and was given both");
  return forwardTo(target, checker ? "checker" : (worker ?? 1), ports);
}

/** Serves the report's page on this machine's loopback and keeps it current. Without `name`, it covers every sandbox. */
export async function serveReport(options: ServeReportOptions = {}): Promise<ServedReport> {
  const [target, { port }] = parseOptions("serveReport", { port: z.int().min(0).optional() }, options);
  return serveReports(target, port);
}
