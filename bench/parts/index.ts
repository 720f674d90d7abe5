import type { Part } from "../part.js";
import { backlog } from "./backlog.js";
import { between } from "./between.js";
import { build } from "./build.js";
import { clone } from "./clone.js";
import { down } from "./down.js";
import { download } from "./download.js";
import { exec } from "./exec.js";
import { help } from "./help.js";
import { landing } from "./landing.js";
import { latency } from "./latency.js";
import { night } from "./night.js";
import { coordinator, parallel } from "./parallel.js";
import { scale } from "./scale.js";
import { start } from "./start.js";
import { status, statusLarge } from "./status.js";

/** In the order in which they run. */
const ON_DOCKER: Part[] = [
  start,
  down,
  exec,
  status,
  clone,
  help,
  latency,
  download,
  statusLarge,
  between,
  night,
  backlog,
  scale,
  landing,
  parallel,
  coordinator,
  build,
];

/** `npm run bench:cluster` runs beside the test cluster, which has parts of its own. */
export const PARTS = process.env.TEST_CLUSTER ? (await import("../cluster/index.js")).ON_CLUSTER : ON_DOCKER;
