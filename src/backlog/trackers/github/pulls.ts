import * as z from "zod";
import { TrackerRefused } from "../failures.js";
import type { Pull, PullRequests } from "../pull-requests.js";
import type { Route, Site } from "../site.js";
import { RepositoryApi } from "./api.js";

const pullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  body: z.string().nullable(),
  draft: z.boolean().default(false),
  head: z.object({ ref: z.string() }),
  base: z.object({ ref: z.string() }),
});

export function openPulls(site: Site, route: Route): PullRequests {
  const api = new RepositoryApi(site, route);
  const headOf = (branch: string) => `${site.repository.split("/")[0]}:${branch}`;

  async function find(branch: string): Promise<Pull | undefined> {
    const found = await api.getAll("/pulls", { state: "open", head: headOf(branch) }, pullSchema);
    const pull = found.find(({ head }) => head.ref === branch);
    return (
      pull && { number: pull.number, url: pull.html_url, body: pull.body ?? "", draft: pull.draft, base: pull.base.ref }
    );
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
