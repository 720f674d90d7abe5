import type { Part } from "../part.js";
import { clusterBetween } from "./between.js";
import { clusterStart } from "./start.js";
import { clusterWorkers } from "./workers.js";

export const ON_CLUSTER: Part[] = [clusterStart, clusterBetween, clusterWorkers];
