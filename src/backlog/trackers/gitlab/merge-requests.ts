import * as z from "zod";
import type { Pull, PullRequests } from "../pull-requests.js";
import type { Route, Site } from "../site.js";
import { PAGES, projectApi } from "./api.js";
import { escapeGitLabTriggers } from "./text.js";

const requestSchema = z.object({
  iid: z.number(),
  web_url: z.string(),
  title: z.string(),
  description: z.string().nullable(),
  draft: z.boolean(),
  target_branch: z.string(),
  source_project_id: z.number().nullable(),
  target_project_id: z.number(),
});
/** A project without a commit has no default branch. */
const projectSchema = z.object({ id: z.number(), default_branch: z.string().nullish() });

export function openMergeRequests(site: Site, route: Route): PullRequests {
  const { connection, project, projects, mergeRequests } = projectApi(site, route);

  async function find(sourceBranch: string): Promise<Pull | undefined> {
    const read = () => mergeRequests.all({ ...PAGES, projectId: project, state: "opened", sourceBranch });
    const found = await connection.read(z.array(requestSchema), read);
    // Anybody's fork may have a branch of the same name.
    const own = found.find((request) => request.source_project_id === request.target_project_id);
    return (
      own && {
        number: own.iid,
        url: own.web_url,
        title: own.title,
        body: own.description ?? "",
        draft: own.draft,
        base: own.target_branch,
      }
    );
  }

  return {
    escape: escapeGitLabTriggers,
    defaultBranch: async () =>
      (await connection.read(projectSchema, () => projects.show(project))).default_branch ?? "main",
    find,
    open: ({ branch, base, title, body }) =>
      connection.write(
        () => mergeRequests.create(project, branch, base, asDraft(title), { description: body }),
        async () => (await find(branch)) !== undefined,
      ),
    async update({ number, draft }, { base, title, body }) {
      const changes = { description: body, targetBranch: base, title: title && draft ? asDraft(title) : title };
      await connection.retrying(() => mergeRequests.edit(project, number, changes));
    },
    dispose: () => connection.close(),
  };
}

/** On GitLab, the title is what makes a draft. */
function asDraft(title: string): string {
  return /^draft:/i.test(title) ? title : `Draft: ${title}`;
}
