import { SandboxError } from "../base/errors.js";
import { ENGINE_HOST } from "../egress/host.js";
import { CHECK_CONNECTION } from "../egress/network-faults.js";
import type { CredentialTest, TestOutput } from "../wire/credential-test.js";
import { accountFault, type Refusal } from "./account-faults.js";
import type { ProgramTest } from "./provider.js";
import { PROVIDERS } from "./registry.js";

// A model's API is sent an empty request. It checks the credential before the body, so this costs nothing: 400 shows
// that the credential is valid, and 401 that it is not.

const DEADLINE_SECONDS = 30;
const REPORT = "%{time_connect} %{http_code} %header{x-squid-error}";

const LISTEN_FOR_CONTAINERS =
  "Start the server on the engine's machine. On Linux, a container cannot reach 127.0.0.1 there, so have the server " +
  "listen on Docker's bridge, usually 172.17.0.1: OLLAMA_HOST=172.17.0.1 for Ollama, or --host for llama.cpp. " +
  "Rootless Docker does not lead localhost to your machine at all, so there name the machine's LAN address.";

function programTestNamed(name: string | undefined): ProgramTest | undefined {
  return PROVIDERS.find(({ programTest }) => programTest && programTest.name === name)?.programTest;
}

/** The runner runs this command as the user `agent`. */
export function credentialTestCommand({ url, headers, by, isGet }: CredentialTest): string[] {
  const program = programTestNamed(by);
  if (program) return ["sandbox-enter", ...program.command(DEADLINE_SECONDS)];
  return [
    // With --disable, curl ignores the agent's ~/.curlrc.
    ...["sandbox-enter", "/usr/bin/curl", "--disable", "--silent", "--show-error", "--output", "/dev/null"],
    ...["--max-time", `${DEADLINE_SECONDS}`, "--write-out", REPORT],
    ...(by === "no-credential" || isGet ? [] : ["--json", "{}"]),
    ...headers.flatMap((header) => ["--header", header]),
    url,
  ];
}

/** The answer's body is never shown: some APIs quote the key that they refuse. `restart` says how to start the proxy. */
export function judgeCredentialTest(
  test: CredentialTest,
  { code, stdout, stderr }: TestOutput,
  restart: string,
): SandboxError | undefined {
  const program = programTestNamed(test.by);
  if (program) {
    // Any other failure is left to the run's first call, which waits it out or reports it.
    const refusal = program.refusalIn(stdout);
    return refusal && judgeRefusal(test, refusal, program.accountFault);
  }
  const { variable, url, urlFrom } = test;
  const { host, hostname } = new URL(url);
  const [secondsToProxy, status = "", squidError = ""] = stdout.split(" ");
  if (!status) return new SandboxError(`cannot try ${variable}: curl does not run in the sandbox`, { detail: stderr });
  if (Number(secondsToProxy) === 0) return proxyDown(restart);
  if (squidError === "ERR_SECURE_CONNECT_FAIL") {
    return new SandboxError(`the proxy does not trust the certificate of ${host}, so ${variable} was not sent`, {
      remedy: "If your network inspects TLS, name its CA in `network.ca` or NODE_EXTRA_CA_CERTS.",
    });
  }
  if (status === "407") {
    return new SandboxError("your network's proxy refuses the login", { remedy: "Correct the login in HTTPS_PROXY." });
  }
  if (squidError === "ERR_SANDBOX_PRIVATE") {
    return new SandboxError(`${host} has a private address here, so ${variable} was not sent`, {
      remedy: `Check this network's DNS.${urlFrom ? ` A gateway is named in ${urlFrom}.` : ""}`,
    });
  }
  if (code !== 0 || squidError) {
    return new SandboxError(`the proxy cannot reach ${host}`, {
      detail: squidError || stderr,
      remedy: hostname === ENGINE_HOST ? LISTEN_FOR_CONTAINERS : CHECK_CONNECTION,
    });
  }
  if (test.by === "no-credential") return undefined;
  if (status === "404") {
    return new SandboxError(`there is no model API at ${url} (HTTP 404)`, { remedy: urlFrom && `Check ${urlFrom}.` });
  }
  return judgeRefusal(test, { status: Number(status), text: "" });
}

function judgeRefusal(
  { variable, url, renew, refusedWith }: CredentialTest,
  refusal: Refusal,
  findFault = accountFault,
): SandboxError | undefined {
  const { host } = new URL(url);
  const { status } = refusal;
  const fault = status === refusedWith ? undefined : findFault(refusal);
  if (fault) {
    return new SandboxError(`${host} refuses to serve the account of ${variable} (HTTP ${status})`, {
      remedy: fault.remedy,
    });
  }
  if (status !== 401 && status !== 403 && status !== refusedWith) return undefined;
  return new SandboxError(`${host} refuses the credential in ${variable} (HTTP ${status})`, { remedy: renew });
}

export function proxyDown(remedy: string): SandboxError {
  return new SandboxError("proxy down: nothing can leave the sandbox", { remedy });
}
