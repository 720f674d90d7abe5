import * as z from "zod";
import { messageOf, UsageError } from "../base/errors.js";
import { isAddress, isPrivateAddress, readHost } from "./host.js";

export const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] as const;
export type Method = (typeof METHODS)[number];

export type Rule = {
  scheme: "https" | "http";
  /** A name, `*.name` or an IPv4 address. */
  host: string;
  port: number;
  /** A final `*` matches anything, and any other stays within its segment. Without a path, all paths are allowed. */
  path?: string;
  /** Without this, all methods are allowed. */
  methods?: Method[];
  /** The host may have a private address. */
  private: boolean;
  /** The proxy reads each request, even where no path, method or credential needs it to. */
  inspect: boolean;
};

const USUAL_PORT = { https: 443, http: 80 };
const FORM = "A rule is: [GET,POST] [http://]host[:port][/path/*] [private] [inspect]";
const TARGET = /^(?:([a-z][a-z0-9+.-]*):\/\/)?([^/:@]*)(?::(\d+))?(\/.*)?$/is;

/** Reads a rule's text form, forgiving case, a scheme, a last slash or dot, and extra spaces. */
export function parseRule(text: string): Rule {
  const refuse = (why: string) => new UsageError(`bad rule ${JSON.stringify(text)}: ${why}`, { remedy: FORM });
  const words = text
    .trim()
    .replace(/(?<=^[a-z, ]+) *, +/gi, ",")
    .split(/\s+/);
  const extra = new Set<string>();
  while (words.length > 1 && /^(private|inspect)$/i.test(words.at(-1) ?? "")) extra.add(`${words.pop()}`.toLowerCase());
  const target = words.pop() ?? "";

  const asked = words.flatMap((word) => word.toUpperCase().split(",")).filter(Boolean);
  const unknown = asked.find((word) => !METHODS.some((method) => method === word));
  if (unknown) throw refuse(`${JSON.stringify(unknown)} is not one of the methods ${METHODS.join(", ")}`);

  const [matched, typedScheme = "https", typedHost = "", typedPort, typedPath = "/"] = TARGET.exec(target) ?? [];
  if (!matched) throw refuse("that is not a host name");
  const scheme = typedScheme.toLowerCase();
  if (scheme !== "https" && scheme !== "http") throw refuse("only https and http pass the proxy");
  const read = readHost(typedHost);
  if ("problem" in read) throw refuse(read.problem);
  if (isAddress(read.host) && /^\/\d\d?$/.test(typedPath)) throw refuse("a rule is for one address, not a range");
  if (["PRIVATE", "INSPECT", ...METHODS].includes(read.host.toUpperCase())) {
    throw refuse("it names no host. In a shell, put quotes around a rule of several words");
  }
  const port = Number(typedPort ?? USUAL_PORT[scheme]);
  if (port < 1 || port > 65535) throw refuse("a port is between 1 and 65535");
  const problem = pathProblem(typedPath);
  if (problem) throw refuse(problem);
  const path = typedPath.replace(/\/$/, "/*").replace(/\*+/g, "*");

  return {
    scheme,
    host: read.host,
    port,
    ...(path !== "/*" && { path }),
    ...(asked.length > 0 && { methods: METHODS.filter((method) => asked.includes(method)) }),
    private: extra.has("private") || isPrivateAddress(read.host),
    inspect: extra.has("inspect"),
  };
}

function pathProblem(path: string): string | undefined {
  if (/[?#]/.test(path)) return "a rule cannot look at the query or the fragment";
  if (/\/\.\.?(\/|$)/.test(path)) return "a path cannot hold . or ..";
  if (/\*\*./.test(path)) return "only a last * reaches across segments";
  if (path.length > 500) return "the path is longer than 500 characters";
  if (!/^([\w/*.~@+=:,-]|%[0-9a-f]{2})*$/i.test(path)) return "write other characters in a path as %XX";
  return undefined;
}

/** The one way to write this rule. `parseRule` reads it back. */
export function formatRule({ scheme, host, port, path, methods, ...extra }: Rule): string {
  const target = `${scheme === "http" ? "http://" : ""}${host}${port === USUAL_PORT[scheme] ? "" : `:${port}`}`;
  const words = [methods?.join(","), target + (path ?? ""), extra.private && "private", extra.inspect && "inspect"];
  return words.filter(Boolean).join(" ");
}

const word = z.string().regex(/^\S+$/, "expected one word");

const longForm = z.strictObject({
  host: word,
  port: z.int().optional(),
  path: word.startsWith("/").optional(),
  methods: z.array(word).min(1).optional(),
  private: z.boolean().optional(),
  inspect: z.boolean().optional(),
});

function longFormToText({ host, port, path = "", methods = [], ...extra }: z.infer<typeof longForm>): string {
  const target = `${host.replace(/\/$/, "")}${port === undefined ? "" : `:${port}`}${path}`;
  return [methods.join(","), target, extra.private && "private", extra.inspect && "inspect"].filter(Boolean).join(" ");
}

export const ruleSchema = z
  .union([z.string(), longForm], "expected a rule: a string, or host with port, path, methods, private or inspect")
  .transform((given, context) => {
    try {
      return parseRule(typeof given === "string" ? given : longFormToText(given));
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
      return z.NEVER;
    }
  });
