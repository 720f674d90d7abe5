import type { CredentialTest } from "../wire/credential-test.js";
import type { AccountFault, Refusal } from "./account-faults.js";

/** An API that serves models. The credential goes to the proxy, and the agent gets a placeholder. */
export type Provider = {
  /** The variables that may hold its credential. Compose asks for the first if none is set. */
  variables: string[];
  /** Variables with these prefixes configure the provider or its agents, and not the project. */
  variablePrefixes: string[];
  /** What to do when there is no credential, and when it is refused during a run. */
  remedies: { missing: string; refused: string };
  /** Returns undefined if no credential is set. */
  account(env: NodeJS.ProcessEnv): Account | undefined;
  programTest?: ProgramTest;
};

/** How to reach a provider with the credential that the user has set. */
export type Account = {
  /** The variable that holds the credential. */
  variable: string;
  /** The header that carries it, and what comes before it there. */
  header: string;
  prefix: string;
  /** The variable in which the agent looks for it. */
  agentVariable: string;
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
