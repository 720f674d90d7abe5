export type Prunable = {
  kind: "sandbox" | "container" | "network" | "volume" | "ref" | "image";
  name: string;
  why: string;
  /** Null where it takes no room to speak of, or the engine does not say. */
  bytes: number | null;
};

/** `remove` throws where the thing has come into use since it was listed. */
export type Candidate = Prunable & { volumes?: string[]; remove(): Promise<void> };

/** A sandbox that stays. */
export type Spared = { name: string; why: string };
