import { randomUUID } from "node:crypto";
import type { StartedTestContainer } from "testcontainers";
import { assetPath } from "../../src/assets.js";
import { readFileOut } from "../../src/engines/docker/client/archive.js";
import type { ModelRequest } from "../../src/programs/scripted-model/server.js";
import { type Conversation, MODEL_FILES, type Script, scriptSchema } from "../../src/wire/scripted-model.js";
import { engine } from "./docker.js";
import type { StandIn, Uplink } from "./uplink.js";

export const MODEL_HOSTS = ["api.anthropic.com", "api.openai.com"];

/** The scripted model, in place of the providers' APIs. */
export class Model {
  /** The one credential that it accepts, as a token or as an API key. */
  readonly key = `made-up-key-${randomUUID()}`;

  private constructor(readonly container: StartedTestContainer) {}

  static async start(uplink: Uplink, { hosts = MODEL_HOSTS, ...rest }: Partial<StandIn> = {}) {
    const script = assetPath("src/programs/scripted-model/main.ts");
    const model = new Model(await uplink.start({ hosts, script, ...rest }));
    await model.play([]);
    return model;
  }

  /** Replaces the script, and forgets the requests so far. */
  async play(conversations: Conversation[], { key }: Pick<Script, "key"> = this) {
    const script = scriptSchema.parse({ id: randomUUID(), key, conversations });
    await this.container.copyContentToContainer([
      { target: MODEL_FILES.script, content: JSON.stringify(script) },
      { target: MODEL_FILES.requests, content: "\n" },
    ]);
  }

  async requests(): Promise<ModelRequest[]> {
    const lines = String(await readFileOut(engine, this.container.getId(), MODEL_FILES.requests)).split("\n");
    return lines.slice(1, -1).map((line) => JSON.parse(line));
  }

  /** The turns of conversations among the requests. */
  async questions() {
    return (await this.requests()).flatMap(({ question, time }) => (question ? [{ ...question, time }] : []));
  }
}
