import type { CredentialTest } from "../wire/credential-test.js";
import type { Endpoint } from "../wire/endpoint.js";
import type { AccountFault, Refusal } from "./account-faults.js";

/** An API that serves models. The credential goes to the proxy, and the agent gets a placeholder. */
export type Provider = {
  /** The value of `agent.provider`, or the URL of a provider that the user describes. */
  name: string;
  /** The variables that may hold its credential. Compose asks for the first if none is set. */
  variables: string[];
  /** Variables with these prefixes configure the provider or its agents, and not the project. */
  variablePrefixes: string[];
  /** A subscription's token, which only the provider's own program may use: its variable, and how its value begins. */
  subscription?: { variable: string; prefix: string };
  /** Whether a command that names no provider gets this one, if its credential is set. */
  isOfferedToCommands?: boolean;
  /** For an agent that has no default of its own. */
  defaultModel?: string;
  /** What to do when there is no credential, when an agent may use only a key, and when one is refused during a run. */
  remedies: { missing: string; missingKey?: string; refused: string };
  /** One for each API that it speaks. */
  endpoints(env: NodeJS.ProcessEnv): Endpoint[];
  /** Returns undefined if it needs a credential and none is set. */
  account(env: NodeJS.ProcessEnv): Account | undefined;
  /** Reads the refusals by which this provider differs from the others. */
  accountFault?(refusal: Refusal): AccountFault | undefined;
  programTest?: ProgramTest;
};

/** The variable that holds a credential, the header that carries it, and what comes before it there. */
export type Key = { variable: string; header: string; prefix: string };

/** How to reach a provider with the credential that the user has set. */
export type Account = {
  /** A server on the user's machine may need none. */
  key?: Key;
  /** The variable in which the provider's own program looks for the key, if not in the key's own. */
  agentVariable?: string;
  /** The rules for requests that get the credential, and for those that pass without it. */
  routes: string[];
  openRoutes?: string[];
  /** An address that the user has put in place of the provider's own. */
  gateway?: { variable: string; url: string };
  /** Tells the user who pays. */
  billing: string;
  /** `warning` is for a command, which might not run the program that the subscription is for. */
  subscription?: { warning: string };
  /** The placeholder's header is added to each test that has no `by`. */
  tests: CredentialTest[];
};

/** Tests a credential that only the provider's own program may use. A test names it in `by`. */
export type ProgramTest = {
  name: string;
  command(deadlineSeconds: number): string[];
  refusalIn(stdout: string): Refusal | undefined;
  accountFault(refusal: Refusal): AccountFault | undefined;
};
