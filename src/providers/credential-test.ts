import * as z from "zod";
import { SandboxError } from "../base/errors.js";
import { parseJson } from "../base/json.js";
import { accountFault, type Refusal } from "./account-faults.js";

// A model's API is sent an empty request. It checks the credential before the body, so this costs nothing: 400 proves
// the credential, and 401 disproves it. A subscription's token is for Claude Code alone. There curl tries only the way
// to the API, on a path to which the proxy adds no credential, and Claude Code then asks for one word.

/** `headers` hold a placeholder, and `renew` says what to do about a refusal. */
export const credentialTestSchema = z.object({
  variable: z.string(),
  url: z.url(),
  headers: z.array(z.string()),
  renew: z.string(),
  by: z.enum(["no-credential", "claude"]).optional(),
});
export type CredentialTest = z.infer<typeof credentialTestSchema>;

export const testOutputSchema = z.object({ code: z.number(), stdout: z.string(), stderr: z.string() });
export type TestOutput = z.infer<typeof testOutputSchema>;

const DEADLINE_SECONDS = 30;
const REPORT = "%{time_connect} %{http_code} %header{x-squid-error}";

const CLAUDE_PROOF = [
  ...["sandbox-enter", "env", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_MAX_RETRIES=0"],
  ...["timeout", "--signal=KILL", `${DEADLINE_SECONDS}`, "claude", "--print", "--output-format=json", "--model=haiku"],
  // No settings, hooks or tools of the project's or the agent's have a say.
  ...["--no-session-persistence", "--setting-sources=", "--strict-mcp-config", "--tools=", "--max-turns=1"],
  ...["--system-prompt=Answer in one word.", "--", "Say OK."],
];

const claudeRefusalSchema = z.object({
  api_error_status: z.number(),
  api_error: z.string().optional(),
  result: z.string().default(""),
});

/** To be run as `agent`. */
export function credentialTestCommand({ url, headers, by }: CredentialTest): string[] {
  if (by === "claude") return CLAUDE_PROOF;
  return [
    // --disable: the agent's ~/.curlrc has no say.
    ...["sandbox-enter", "/usr/bin/curl", "--disable", "--silent", "--show-error", "--output", "/dev/null"],
    ...["--max-time", `${DEADLINE_SECONDS}`, "--write-out", REPORT],
    ...(by === "no-credential" ? [] : ["--json", "{}"]),
    ...headers.flatMap((header) => ["--header", header]),
    url,
  ];
}

/** The answer's body is never shown: some APIs quote the key that they refuse. `restart` says how to start the proxy. */
export function judgeCredentialTest(
  proof: CredentialTest,
  { code, stdout, stderr }: TestOutput,
  restart: string,
): SandboxError | undefined {
  if (proof.by === "claude") return judgeClaude(proof, stdout);
  const { variable, url } = proof;
  const { host } = new URL(url);
  const [secondsToProxy, status = "", squidError = ""] = stdout.split(" ");
  if (!status) return new SandboxError(`cannot try ${variable}: curl does not run in the sandbox`, { detail: stderr });
  if (Number(secondsToProxy) === 0) return proxyDown(restart);
  if (squidError === "ERR_SECURE_CONNECT_FAIL") {
    return new SandboxError(`the proxy does not trust the certificate of ${host}, so ${variable} was not sent`, {
      remedy: "If your network inspects TLS, name its CA in `network.ca` or NODE_EXTRA_CA_CERTS.",
    });
  }
  if (status === "407") {
    return new SandboxError("your network's proxy refuses the login", { remedy: "Mend the one in HTTPS_PROXY." });
  }
  if (squidError === "ERR_SANDBOX_PRIVATE") {
    return new SandboxError(`${host} has a private address here, so ${variable} was not sent`, {
      remedy: "Check this network's DNS. A gateway is named in ANTHROPIC_BASE_URL.",
    });
  }
  if (code !== 0 || squidError) {
    return new SandboxError(`the proxy cannot reach ${host}`, {
      detail: squidError || stderr,
      remedy: "Check the engine's connection and DNS. Behind a company proxy, set HTTPS_PROXY.",
    });
  }
  if (proof.by === "no-credential") return undefined;
  if (status === "404") {
    return new SandboxError(`there is no model API at ${url} (HTTP 404)`, { remedy: "Check ANTHROPIC_BASE_URL." });
  }
  return judgeRefusal(proof, { status: Number(status), text: "" });
}

/** Anything but a refusal by the API is left to the run's first call, which waits it out or names it. */
function judgeClaude(proof: CredentialTest, stdout: string): SandboxError | undefined {
  const refusal = claudeRefusalSchema.safeParse(parseJson(stdout)).data;
  if (!refusal) return undefined;
  return judgeRefusal(proof, { status: refusal.api_error_status, code: refusal.api_error, text: refusal.result });
}

function judgeRefusal({ variable, url, renew }: CredentialTest, refusal: Refusal): SandboxError | undefined {
  const { host } = new URL(url);
  const { status } = refusal;
  const fault = accountFault(refusal);
  if (fault) {
    return new SandboxError(`${host} refuses to serve the account of ${variable} (HTTP ${status})`, {
      remedy: fault.remedy,
    });
  }
  if (status !== 401 && status !== 403) return undefined;
  return new SandboxError(`${host} refuses the credential in ${variable} (HTTP ${status})`, { remedy: renew });
}

export function proxyDown(remedy: string): SandboxError {
  return new SandboxError("proxy down: nothing can leave the sandbox", { remedy });
}
