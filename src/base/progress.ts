/** What the controller says while it works. A run's own events are in its journal. */
export type Progress =
  /** A fact worth a line, such as what was detected. */
  | { type: "info"; text: string; topic?: Topic }
  | { type: "warning"; text: string; topic?: Topic }
  /** A step of an image build begins. */
  | { type: "build.step"; image: string; step: number; steps: number; text: string }
  /** A line of that step's output. */
  | { type: "build.output"; text: string };

/** Marks the notices that say who pays for the model, or that its credential is missing. */
type Topic = "model-credential";

export type Emit = (progress: Progress) => void;
