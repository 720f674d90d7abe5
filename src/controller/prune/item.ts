import type { Leftover } from "../../engines/engine.js";

/** `remove` throws where the thing has come into use since it was listed. */
export type Candidate = Omit<Leftover, "kind"> & { kind: Leftover["kind"] | "sandbox" | "ref" };

export type Prunable = Omit<Candidate, "remove">;

/** A sandbox that stays. */
export type Spared = { name: string; why: string };

/** Without `all`, `unusedImages` are apart from `candidates`: every repository shares them, and a build takes minutes. */
export type PrunePlan = { candidates: Candidate[]; spared: Spared[]; unusedImages: Candidate[] };
