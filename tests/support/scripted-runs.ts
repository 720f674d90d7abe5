import { afterAll, beforeAll } from "vitest";
import type { Conversation, Script } from "../../src/wire/scripted-model.js";
import { Model } from "./model.js";
import { Project } from "./project.js";
import { type StandIn, Uplink } from "./uplink.js";

export const DONE = { text: "Finished.\n<promise>DONE</promise>" };

/** The conversation about a task, by its id. */
export function onTask(id: string, steps: Conversation["steps"], rest: Partial<Conversation> = {}): Conversation {
  return { ...rest, when: [`Make the file ${id}.txt`, ...(rest.when ?? [])], steps };
}

/** A step that does a task. */
export function doing(id: string) {
  return { bash: `date +%N > ${id}.txt && git add ${id}.txt && git commit -qm "Add ${id}"` };
}

type Run = {
  tasks: string[];
  /** Further fields of each task. */
  fields?: object;
  script: Conversation[];
  args?: string[];
  config?: object;
  env?: Record<string, string | undefined>;
  /** The keys that the model accepts, if not just its own. Without `key`, it asks for none. */
  accepts?: Pick<Script, "key">;
};

type Shared = { files?: Record<string, string | object>; config?: object; model?: Partial<StandIn>; wayOut?: boolean };

/** One sandbox for all the cases of a file, in which a real agent program works against the scripted model. */
export function scriptedRuns(shared: Shared = {}) {
  let uplink: Uplink;
  const it = {
    uplink: undefined as Uplink,
    model: undefined as Model,
    project: undefined as Project,

    /** Starts a run on a new backlog. Ids must be new to the sandbox. */
    async start({ tasks, fields, script, args = [], config, env, accepts }: Run) {
      const stories = tasks.map((id) => ({
        id,
        title: id,
        description: `Make the file ${id}.txt`,
        passes: false,
        ...fields,
      }));
      it.project.write({ "prd.json": { userStories: stories } });
      it.project.configure({ template: "node-24", ...shared.config, ...config });
      await it.model.play(script, accepts);
      return it.project.start(["up", "--trust", ...args], { env });
    },

    /** Follows a run to its end. */
    async run(run: Run) {
      const outcome = await (await it.start(run)).exited;
      const [status, questions] = await Promise.all([it.project.status(), it.model.questions()]);
      return { ...outcome, run: status.run, questions };
    },
  };

  beforeAll(async () => {
    it.uplink = uplink = await Uplink.create({ wayOut: shared.wayOut });
    it.model = await Model.start(uplink, shared.model);
    const env = { CLAUDE_CODE_OAUTH_TOKEN: it.model.key, CODEX_API_KEY: it.model.key };
    it.project = await Project.create({ uplink, env, files: { ".gitignore": "prd.json\n", ...shared.files } });
  });
  afterAll(async () => {
    await it.project?.remove();
    await uplink?.remove();
  });
  return it;
}
