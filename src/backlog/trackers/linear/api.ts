import * as z from "zod";
import { Connection } from "../connection.js";
import { MAX_ENTRIES, type Reply, replyError, tooMany } from "../replies.js";
import type { Route } from "../site.js";
import { API_URL, TOKEN_REMEDY } from "./access.js";

const failureSchema = z.object({
  message: z.string(),
  extensions: z.object({ type: z.string(), code: z.string(), userPresentableMessage: z.string() }).partial().catch({}),
});
const envelopeSchema = z.object({ data: z.unknown().optional(), errors: z.array(failureSchema).optional() });
const resultSchema = z.object({ result: z.object({ success: z.boolean() }) });

/** Linear sends most failures with the status 200 or 400, and tells them apart by type. */
const STATUS_OF_TYPE: Record<string, number> = {
  ratelimited: 429,
  "authentication error": 401,
  forbidden: 403,
  "feature not accessible": 403,
  "internal error": 500,
  "network error": 503,
  "lock timeout": 503,
};

export const PAGE_INFO = "pageInfo { hasNextPage endCursor }";

export function pageOf<Node>(node: z.ZodType<Node>) {
  const pageInfo = z
    .object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() })
    .refine(({ hasNextPage, endCursor }) => !hasNextPage || endCursor, "a page that is not the last has no cursor");
  return z.object({ nodes: z.array(node), pageInfo });
}

/**
 * Linear's GraphQL API. Its SDK is not used: it needs a newer Node than we do, would add half to the runner's size, and
 * makes a request for each author and state.
 */
export class LinearApi {
  readonly connection: Connection;

  constructor(
    readonly team: string,
    private readonly route: Route,
  ) {
    this.connection = new Connection("Linear", route);
  }

  query<Data>(query: string, variables: object, schema: z.ZodType<Data>): Promise<Data> {
    return this.connection.read(schema, () => this.send(query, variables));
  }

  /** Reads every page of the list that the query calls `page`, which may be a field of `issue`. It takes `$after`. */
  async queryAll<Node>(query: string, variables: object, node: z.ZodType<Node>): Promise<Node[]> {
    const holder = z.object({ page: pageOf(node) });
    const schema = z.union([holder, z.object({ issue: holder }).transform(({ issue }) => issue)]);
    const nodes: Node[] = [];
    let after: string | null | undefined;
    for (let pages = 0; Math.max(pages, nodes.length) < MAX_ENTRIES; pages++) {
      const { page } = await this.query(query, { ...variables, after }, schema);
      nodes.push(...page.nodes);
      if (!page.pageInfo.hasNextPage) return nodes;
      after = page.pageInfo.endCursor;
    }
    throw tooMany("Linear", nameOf(query));
  }

  /** One try of a mutation whose field is called `result`. */
  async mutate(mutation: string, variables: object): Promise<void> {
    const { result } = this.connection.parse(resultSchema, await this.send(mutation, variables));
    if (result.success) return;
    throw responseError(mutation, { status: 400, headers: {}, data: "Linear gives no reason." }, []);
  }

  private async send(query: string, variables: object): Promise<unknown> {
    const body = JSON.stringify({ query, variables });
    const reply = await this.connection.send("POST", `${API_URL}/graphql`, this.route.token, body);
    const { data, errors = [] } = envelopeSchema.safeParse(reply.data).data ?? {};
    if (reply.status >= 300 || errors.length > 0) throw responseError(query, reply, errors);
    return data;
  }
}

function nameOf(query: string): string {
  return /^\w+ \w+/.exec(query)?.[0] ?? "a query";
}

function responseError(query: string, reply: Reply, errors: z.infer<typeof failureSchema>[]): Error {
  const [first] = errors;
  const status = first ? statusOf(first, reply.status) : reply.status;
  const resets = ["requests", "complexity"]
    .filter((kind) => Number(reply.headers[`x-ratelimit-${kind}-remaining`]) <= 0)
    .map((kind) => Number(reply.headers[`x-ratelimit-${kind}-reset`]));
  return replyError(
    { ...reply, status },
    {
      title: "Linear",
      call: `the ${nameOf(query)}`,
      said: first && [first.message, first.extensions.userPresentableMessage].filter(Boolean).join(": "),
      tokenRemedy: TOKEN_REMEDY,
      remedy: status === 403 ? "Check that the key may read and write in this team." : undefined,
      resetsAt: Math.max(...resets),
    },
  );
}

function statusOf({ message, extensions: { type = "", code } }: z.infer<typeof failureSchema>, sent: number): number {
  if (code === "RATELIMITED") return 429;
  // Only the message tells something that is missing from a bad argument.
  if (/^entity not found/i.test(message)) return 404;
  return STATUS_OF_TYPE[type] ?? Math.max(sent, 400);
}
