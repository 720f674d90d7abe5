import { accountFault } from "../account-faults.js";
import { APIS, firstSet, routesOf, testOf } from "../apis.js";
import type { Provider } from "../provider.js";

const VARIABLES = ["GEMINI_API_KEY", "GOOGLE_API_KEY"];
const ENDPOINT = { name: "google", api: "google", url: "https://generativelanguage.googleapis.com" } as const;
const RENEW = "Renew the key in GEMINI_API_KEY or GOOGLE_API_KEY.";

export const google: Provider = {
  name: ENDPOINT.name,
  variables: VARIABLES,
  variablePrefixes: ["GEMINI_CLI_", "GOOGLE_GEMINI_"],
  defaultModel: "gemini-3.8-flash",
  remedies: { missing: "Export a key from Google AI Studio as GEMINI_API_KEY.", refused: RENEW },
  endpoints: () => [ENDPOINT],
  account(env) {
    const variable = firstSet(VARIABLES, env);
    if (!variable) return undefined;
    return {
      key: { variable, ...APIS.google.key },
      agentVariable: "GEMINI_API_KEY",
      routes: routesOf(ENDPOINT),
      billing: `Google's models are billed to your API key, by the token (${variable})`,
      tests: [testOf(ENDPOINT, variable)],
    };
  },
  accountFault(refusal) {
    // The API gives a wrong key the status of a bad prompt, so only its sentence tells them apart.
    const isAboutKey = refusal.status === 400 && /\bAPI key (not valid|expired)|\bAPI_KEY_INVALID\b/.test(refusal.text);
    return isAboutKey ? { how: "unauthorized", remedy: RENEW } : accountFault(refusal);
  },
};
