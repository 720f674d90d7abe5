import * as z from "zod";
import { list } from "../base/format.js";
import { STATE } from "./paths.js";

/** In a member, the volume that its services can read: the supervisor's tools, and the files that were sent. */
export const SERVICES_FOLDER = `${STATE}/services`;

/** The supervisor of the first service listens here, and each further one on the next port. */
export const FIRST_CONTROL_PORT = 31300;
export const MOST_SERVICES = 24;

export const conditionSchema = z.enum(["service_started", "service_healthy", "service_completed_successfully"]);
export type Condition = z.infer<typeof conditionSchema>;

/** What a runner needs to know of a service. It reaches one by its name. */
export const serviceSchema = z.object({
  name: z.string(),
  controlPort: z.number(),
  /** Each `published` port of the member's loopback address leads to the service's `target`. */
  forwards: z.array(z.object({ published: z.number(), target: z.number() })),
  dependsOn: z.record(z.string(), conditionSchema),
  /** The milliseconds that a start may take. */
  patience: z.number(),
  /** A path starts with the number of the mount that it belongs to. */
  files: z.array(z.object({ path: z.string(), base64: z.string(), executable: z.boolean() })),
});
export type Service = z.infer<typeof serviceSchema>;

/** All but `unreachable` are the supervisor's words. `listening` waits for the health check, and `completed` is a job's. */
export const servicePhaseSchema = z.enum([
  "idle",
  "starting",
  "listening",
  "ready",
  "completed",
  "failed",
  "unreachable",
]);
export type ServicePhase = z.infer<typeof servicePhaseSchema>;

export const serviceStateSchema = z.object({ name: z.string(), state: servicePhaseSchema, restarts: z.number() });
export type ServiceState = z.infer<typeof serviceStateSchema>;

type Reachable = Pick<Service, "name" | "forwards"> & { image: string; ports: number[] };

/** Such as "db: postgres:17, at 127.0.0.1:5433, db:5432". */
export function describeService({ name, image, ports, forwards }: Reachable): string {
  const addresses = [
    ...forwards.map(({ published }) => `127.0.0.1:${published}`),
    ...ports.map((port) => `${name}:${port}`),
  ];
  return `${name}: ${image}, at ${list(addresses) || name}`;
}
