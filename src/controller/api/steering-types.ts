import type { SandboxOptions } from "./types.js";

// These types are published, so nothing that they import may lead to another package.

export type TellOptions = SandboxOptions & {
  text: string;
  /** Without it, the note is for every task of the run. */
  task?: string;
};

export type Told = {
  name: string;
  task: string | null;
  /**
   * When an agent first reads it. `now`: a running agent has got it. `next-run`: no run that is going on will get to
   * it. `once-reopened`: its task is blocked.
   */
  when: "now" | "next-prompt" | "next-run" | "once-reopened";
  /** The tasks whose running agents have got the note, and those whose running agents cannot take one. */
  reached: string[];
  missed: string[];
};

export type AnswerOptions = SandboxOptions & { task: string; text: string };

export type Answered = {
  name: string;
  task: string;
  /** Null where the task was blocked for another reason. */
  question: string | null;
  /** When an agent takes the task. `never`: the backlog marks it as being for a human. */
  when: "this-run" | "next-run" | "never";
  /** The tasks that have to be done first. */
  waitingFor: string[];
};
