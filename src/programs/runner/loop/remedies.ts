import { allowCommand } from "../../../egress/network-faults.js";

/** A check that is red before any change. `refused` holds the rules that would allow its refused requests. */
export type RedCheck = { timedOut?: boolean; output: string; refused: string[]; isNodePinned?: boolean };

const MOST_RULES = 8;
const MISSING_PROGRAM =
  /(?:^|: )([\w.+/-]+): (?:command )?not found$|spawn (\S+) ENOENT|env: .([\w.+-]+).: No such file/m;
const NO_CONNECTION =
  /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|connection refused|can't connect|could not (connect|translate)/i;
const NO_LOGIN =
  /(database|role) "[^"]+" does not exist|password authentication failed|Unknown database|Access denied for user/;
const SERVERS: [layer: string, sign: RegExp][] = [
  ["postgres", /\b5432\b|postgres|SQLSTATE\[08006\]/i],
  ["mariadb", /\b3306\b|mysql|mariadb|SQLSTATE\[HY000\] \[2002\]/i],
  ["redis", /\b6379\b|redis/i],
];
const CONFUSED_BY_PROXY = /Invalid URL|ERR_INVALID_URL|\bNock:|proxy:3128/;
const STALE_PIN =
  "The check ran on the Node that the project pins. If its CI uses another, name that one in sandbox.yaml, such as: versions: { node: 24 }";

/** The likely ways to make such a check pass, going by how it failed. */
export function remediesFor(
  { timedOut, output, refused, isNodePinned }: RedCheck,
  sandbox: string | undefined,
): string[] {
  const program = MISSING_PROGRAM.exec(output)?.slice(1).find(Boolean);
  const allow = allowCommand(refused.slice(0, MOST_RULES), sandbox);
  const remedies = [
    refused.length > 0 && `The proxy refused a request of this check. To let it through: ${allow}`,
    program &&
      `The program ${program} is missing. Add it with \`packages:\`, \`layers:\` or \`setup:\` in sandbox.yaml.`,
    databaseRemedy(output),
    timedOut &&
      "It ran out of time. If it is only slow, raise its `timeout:` in sandbox.yaml. If it watches for changes, make it run once.",
    refused.length === 0 &&
      CONFUSED_BY_PROXY.test(output) &&
      "The proxy variables (HTTP_PROXY, HTTPS_PROXY) may confuse a library that mocks HTTP. If the check needs no network, " +
        "begin its `run:` with: unset HTTP_PROXY HTTPS_PROXY http_proxy https_proxy;",
  ].flatMap((remedy) => remedy || []);
  return remedies.length === 0 && isNodePinned ? [STALE_PIN] : remedies;
}

function databaseRemedy(output: string): string | undefined {
  if (NO_LOGIN.test(output)) {
    return "The database does not know this user or name. Set what the tests use under `env:`, or create it under `setup:`.";
  }
  const refusals = output.split("\n").filter((row) => NO_CONNECTION.test(row));
  const [layer] = SERVERS.find(([, sign]) => refusals.some((row) => sign.test(row))) ?? [];
  return (
    layer &&
    `No ${layer} server answers there. Add \`layers: [${layer}]\` to sandbox.yaml, and have the tests connect to 127.0.0.1.`
  );
}
