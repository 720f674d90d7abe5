import type { CredentialTest } from "../wire/credential-test.js";
import type { CommonApi } from "../wire/endpoint.js";
import type { Key } from "./provider.js";

/** What is the same for every server that speaks an API. Paths follow the base URL. */
type ApiFacts = {
  key: Omit<Key, "variable">;
  /** All that an agent needs. A server's other paths may manage its models, files or keys. */
  routes: [methods: string, path: string][];
  /** A request that shows at no cost whether a key is accepted. */
  test: Pick<CredentialTest, "headers" | "isGet" | "refusedWith"> & { path: string };
  /** Makes the base of a URL's path as people write it, which may go on to the version or the operation. */
  basePath(path: string): string;
};

export const BEARER = { header: "Authorization", prefix: "Bearer " };

const openAiBase = (path: string) => path.replace(/\/(chat\/completions|responses)$/, "") || "/v1";

export const APIS: Record<CommonApi, ApiFacts> = {
  anthropic: {
    key: { header: "x-api-key", prefix: "" },
    routes: [
      ["POST", "/v1/messages"],
      ["POST", "/v1/messages/count_tokens"],
      ["GET", "/v1/models"],
    ],
    test: { path: "/v1/messages", headers: ["anthropic-version: 2023-06-01"] },
    basePath: (path) => path.replace(/\/v1(\/messages)?$/, ""),
  },
  openai: {
    key: BEARER,
    routes: [
      ["POST", "/chat/completions"],
      ["GET", "/models"],
    ],
    test: { path: "/chat/completions", headers: [] },
    basePath: openAiBase,
  },
  "openai-responses": {
    key: BEARER,
    routes: [
      ["GET,POST", "/responses"],
      ["POST", "/responses/compact"],
      ["GET", "/models"],
    ],
    test: { path: "/responses", headers: [] },
    basePath: openAiBase,
  },
  google: {
    key: { header: "x-goog-api-key", prefix: "" },
    routes: [
      ["POST", "/v1beta/models/*:streamGenerateContent"],
      ["POST", "/v1beta/models/*:generateContent"],
      ["POST", "/v1beta/models/*:countTokens"],
      ["GET", "/v1beta/models"],
    ],
    // A wrong key and an empty request would both get a 400, so the test lists the models.
    test: { path: "/v1beta/models", headers: [], isGet: true, refusedWith: 400 },
    basePath: (path) => path.replace(/\/v1beta$/, ""),
  },
};

type Served = { api: CommonApi; url: string };

export function routesOf(...endpoints: Served[]): string[] {
  const routes = endpoints.flatMap(({ api, url }) => APIS[api].routes.map(([how, path]) => `${how} ${url}${path}`));
  return [...new Set(routes)];
}

export function testOf({ api, url }: Served, variable: string): CredentialTest {
  const { path, ...test } = APIS[api].test;
  return { variable, url: `${url}${path}`, ...test, renew: `Export a valid key as ${variable}.` };
}

export function firstSet(variables: string[], env: NodeJS.ProcessEnv): string | undefined {
  return variables.find((name) => env[name]?.trim());
}
