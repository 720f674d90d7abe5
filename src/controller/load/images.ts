import { agentNamed } from "../../agents/registry.js";
import type { Progress } from "../../base/progress.js";
import { together } from "../../base/together.js";
import { agentsOf } from "../../config/agents.js";
import type { Detected } from "../../config/detect/index.js";
import type { Config } from "../../config/load.js";
import { isOwnLayer, readOwnLayer } from "../../config/own-layers.js";
import { detectToolchain } from "../../config/toolchain/index.js";
import { languageNotices } from "../../config/toolchain/languages.js";
import type { Repository } from "../../git/repository.js";
import {
  type AgentImagePlan,
  fromRepository,
  type ImagePlan,
  planAgentImage,
  planProxyImage,
} from "../../image/plan.js";
import { loadTemplate } from "../../image/templates.js";

export type Images = { agent: AgentImagePlan; proxy: ImagePlan };

/** Reads both build contexts. The `steps` and `requested` files of the project's own layers need approval. */
export async function loadImages(repository: Repository, config: Config, { template, because }: Detected) {
  const names = config.layers ?? [];
  const named = await Promise.all(
    names.map(async (name) =>
      isOwnLayer(name) ? readOwnLayer(repository, name) : { layer: name, toApprove: [], files: [] },
    ),
  );
  const layers = [
    ...named.map(({ layer }) => layer),
    ...new Set(agentsOf(config).all.flatMap(({ kind }) => agentNamed(kind).layer ?? [])),
  ];
  const { toolchain, notices: toolNotices } = await detectToolchain(repository, config.versions);
  const layerNames = [...(await loadTemplate(template)).layers, ...names];
  const [agent, proxy, pinNotices] = await together(
    planAgentImage({ template, layers, packages: config.packages ?? [], versions: config.versions, toolchain }),
    planProxyImage(),
    languageNotices(repository, layerNames, config),
  );
  const notice: Progress = { type: "info", text: `template: ${agent.title}${because && ` (${because})`}` };
  const source = config.image?.repository;
  return {
    images: { agent: fromRepository(agent, source), proxy: fromRepository(proxy, source) },
    steps: named.flatMap(({ toApprove }) => toApprove),
    requested: named.flatMap(({ files }) => files).map((real) => ({ real, shown: real })),
    notices: [notice, ...toolNotices, ...pinNotices],
  };
}
