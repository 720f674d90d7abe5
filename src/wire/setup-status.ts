import * as z from "zod";
import { STATE } from "./paths.js";

/** Exists while a setup step runs. The run's summary cannot say this, since `up --no-loop` has none. */
export const SETUP_FILE = `${STATE}/setup.json`;

export const setupStatusSchema = z.object({ step: z.string(), startedAt: z.string() });
