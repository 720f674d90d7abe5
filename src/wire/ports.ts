import * as z from "zod";
import { MEMBER_PORT } from "./members.js";

export const HIGHEST_PORT = 65_535;

/** A port of a member that may be forwarded. The runner's own is for the coordinator alone. */
export const portSchema = z
  .int()
  .min(1)
  .max(HIGHEST_PORT)
  .refine((port) => port !== MEMBER_PORT);

/** What `localhost` can mean. Vite, for one, listens only on the address that the name resolves to first. */
export const LOOPBACK_ADDRESSES = ["127.0.0.1", "::1"];
