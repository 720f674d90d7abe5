import type { CustomProvider } from "../../wire/endpoint.js";
import { APIS, routesOf, testOf } from "../apis.js";
import type { Provider } from "../provider.js";

const NEEDS_KEY = "If the server needs a key, name its variable in the provider's `keyFrom`.";

/** Any server that speaks one of the common APIs, as the user describes it. */
export function customProvider({ url, api, keyFrom }: CustomProvider): Provider {
  const endpoint = { api, url };
  const test = { ...testOf(endpoint, keyFrom ?? "the request"), urlFrom: "the provider's `url` and `api`" };
  const served = `the model is served by ${url}`;
  return {
    name: url,
    variables: keyFrom ? [keyFrom] : [],
    variablePrefixes: [],
    remedies: {
      missing: `Export its key as ${keyFrom}.`,
      refused: keyFrom ? `Renew the key in ${keyFrom}.` : NEEDS_KEY,
    },
    endpoints: () => [endpoint],
    account(env) {
      const routes = routesOf(endpoint).map((route) => `${route} private`);
      if (!keyFrom) return { routes, billing: `${served}, with no key`, tests: [{ ...test, renew: NEEDS_KEY }] };
      if (!env[keyFrom]?.trim()) return undefined;
      const key = { variable: keyFrom, ...APIS[api].key };
      return { key, routes, billing: `${served}, with the key in ${keyFrom}`, tests: [test] };
    },
  };
}
