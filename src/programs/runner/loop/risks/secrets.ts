import { basename, extname } from "node:path/posix";

/** `kind` may be shown. `value` only tells two findings apart, and must never be shown or stored. */
export type Secret = { kind: string; line: number; value: string };

const RULE_PREFIX = "@secretlint/secretlint-rule-";

/** The password of a server on the developer's machine, in a Compose project or in an example protects nothing. */
const LOCAL_URL =
  /@(?:[\w-]+|127(?:\.\d+){3}|\[::1\]|(?:[\w-]+\.)*(?:example(?:\.(?:com|org|net))?|test|localhost|invalid))(?![\w.-])/i;

/** The secrets in a file's text, by secretlint's recommended rules. */
export async function secretsIn(path: string, content: string): Promise<Secret[]> {
  const [{ lintSource }, { rules }, { secretLintProfiler }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
    import("@secretlint/profiler"),
  ]);
  // The profiler keeps every measurement, which over a night would fill the runner's memory. It has no switch in the last
  // secretlint that runs on Node 20.
  secretLintProfiler.mark = () => undefined;
  const active = rules
    // A comment in the file must not turn the scan off.
    .filter(({ meta }) => meta.id !== `${RULE_PREFIX}filter-comments`)
    .map((rule) => ({
      id: rule.meta.id,
      rule,
      options: { enableIDScanRule: true },
      allowMessageIds: rule.meta.id === `${RULE_PREFIX}aws` ? ["AWSAccountID"] : [],
    }));
  // For a .p12 file, a rule would open the path itself, and root opens nothing that the agent names.
  const filePath = basename(path).replace(/\.p12$/i, "");
  const { messages } = await lintSource({
    source: { filePath, ext: extname(filePath), content, contentType: "text" },
    options: { config: { rules: active }, noPhysicFilePath: true },
  });
  return messages
    .map(({ ruleId, loc, range }) => ({
      kind: ruleId.replace(RULE_PREFIX, ""),
      line: loc.start.line,
      value: content.slice(range[0], range[1]),
    }))
    .filter(({ value }) => !(/^\S+:\/\/\S+$/.test(value) && LOCAL_URL.test(value)));
}
