import * as z from "zod";
import { TrackerRefused } from "../failures.js";
import type { Pull, PullRequests } from "../pull-requests.js";
import type { Route, Site } from "../site.js";
import { RepositoryApi } from "./api.js";

const pullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.string(),
  title: z.string(),
  body: z.string().nullable(),
  draft: z.boolean().default(false),
  head: z.object({ ref: z.string() }),
  base: z.object({ ref: z.string() }),
});

function pullOf({ number, html_url: url, title, body, draft, base }: z.infer<typeof pullSchema>): Pull {
  return { number, url, title, body: body ?? "", draft, base: base.ref };
}

/** Undefined once it is closed or merged. Unlike a list, this is never behind. */
export async function readOpenPull(api: RepositoryApi, number: number): Promise<Pull | undefined> {
  const pull = await api.get(`/pulls/${number}`, pullSchema);
  return pull.state === "open" ? pullOf(pull) : undefined;
}

export function openPulls(site: Site, route: Route): PullRequests {
  return pullsOf(new RepositoryApi(site, route));
}

export function pullsOf(api: RepositoryApi): PullRequests {
  const headOf = (branch: string) => `${api.repository.split("/")[0]}:${branch}`;

  async function find(branch: string): Promise<Pull | undefined> {
    const found = await api.getAll("/pulls", { state: "open", head: headOf(branch) }, pullSchema);
    const pull = found.find(({ head }) => head.ref === branch);
    return pull && pullOf(pull);
  }

  return {
    escape: (text) => text,
    defaultBranch: async () => (await api.get("", z.object({ default_branch: z.string() }))).default_branch,
    find,
    async open({ branch, ...pull }) {
      const post = (draft: boolean) =>
        api.connection.write(
          () => api.send({ method: "POST", path: "/pulls", body: { ...pull, head: headOf(branch), draft } }),
          async () => (await find(branch)) !== undefined,
        );
      await post(true).catch((error: unknown) => {
        if (error instanceof TrackerRefused && /draft pull requests are not supported/i.test(error.detail ?? ""))
          return post(false);
        throw error;
      });
    },
    async update({ number }, changes) {
      await api.repeat({ method: "PATCH", path: `/pulls/${number}`, body: changes });
    },
    dispose: () => api.connection.close(),
  };
}
