import { UsageError } from "../../base/errors.js";
import { accountFault } from "../account-faults.js";
import { BEARER, firstSet } from "../apis.js";
import type { Provider } from "../provider.js";

const name = "bedrock";
const variable = "AWS_BEARER_TOKEN_BEDROCK";
const renew =
  `Export a valid Bedrock API key as ${variable}. A short-term key lasts at most 12 hours, and only in its own ` +
  "region (AWS_REGION). If the key is valid, check that the account may use this model.";

function endpointIn(env: NodeJS.ProcessEnv) {
  const from = firstSet(["AWS_REGION", "AWS_DEFAULT_REGION"], env);
  const region = (from && env[from]?.trim()) ?? "us-east-1";
  // It becomes part of the name of the host that gets the key.
  if (!/^[a-z]{2,4}(-[a-z]+)+-\d+$/.test(region)) {
    throw new UsageError(`${from} does not name a region of AWS`, { remedy: "Set it to one such as eu-central-1." });
  }
  return { name, api: "bedrock", url: `https://bedrock-runtime.${region}.amazonaws.com`, region } as const;
}

export const bedrock: Provider = {
  name,
  variables: [variable],
  variablePrefixes: ["AWS_BEARER_TOKEN_"],
  defaultModel: "global.anthropic.claude-sonnet-5-5",
  remedies: {
    missing: `Export a Bedrock API key as ${variable}. Access keys and profiles cannot be used.`,
    refused: renew,
  },
  endpoints: (env) => [endpointIn(env)],
  account(env) {
    if (!env[variable]?.trim()) return undefined;
    const { url, region } = endpointIn(env);
    return {
      key: { variable, ...BEARER },
      // A model's id may be an ARN, which holds a slash. Claude Code looks up the region's profiles when it starts.
      routes: [`POST ${url}/model/*`, `GET bedrock.${region}.amazonaws.com/inference-profiles*`],
      billing: `the model is billed to your AWS account, through Bedrock in ${region} (${variable})`,
      // The test names no real model, since the key's policy may allow only some.
      tests: [{ variable, url: `${url}/model/none/converse`, headers: [], refusedWith: 403, renew }],
    };
  },
  accountFault: (refusal) => (refusal.status === 403 ? { how: "unauthorized", remedy: renew } : accountFault(refusal)),
};
