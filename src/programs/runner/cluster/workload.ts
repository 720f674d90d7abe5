import { WORKLOAD_VARIABLE } from "../../../wire/cluster.js";

/** Undefined unless the engine restarts this container by itself. After `down`, the next `up` gives another word. */
export const WORKLOAD = process.env[WORKLOAD_VARIABLE];
