import type { Options, Task, UpOptions } from "./types.js";

export type PlanOptions = Options &
  Pick<UpOptions, "template" | "model" | "withChanges" | "approve" | "onEvent"> & {
    /** The specification, which is a file in the repository. */
    spec: string;
    /** The file to make, as JSON, YAML or Markdown by its name. By default prd.json in the repository's root. */
    output?: string;
    /** Ends the agents, removes the sandbox, and rejects with the signal's reason. A backlog that was written stays. */
    signal?: AbortSignal;
  };

export type Planning = {
  /** The absolute path of the backlog. */
  path: string;
  /** True where the file that was asked for could not be made after all, so that `path` is another. */
  diverted: boolean;
  tasks: (Task & { dependsOn: string[]; verify: string[] })[];
  /** The flaws that the agent has not mended, such as a task with no Verify command. */
  problems: string[];
  /** It is not `complete` if a reviewer gave no verdict. The findings are not in the file. */
  audit: {
    complete: boolean;
    findings: {
      kind: "missing" | "vague" | "untestable";
      task: string;
      title: string;
      detail: string;
      angles: string[];
    }[];
  };
  /** In US dollars; null where the agents report none. */
  cost: number | null;
};
