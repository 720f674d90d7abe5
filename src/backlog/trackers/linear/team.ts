import { randomUUID } from "node:crypto";
import * as z from "zod";
import { SandboxError, UsageError } from "../../../base/errors.js";
import { TrackerRefused } from "../failures.js";
import type { LinearApi } from "./api.js";

/** Each team names its own states, but every state has one of a few types. */
export const CLOSED_TYPES = ["completed", "canceled", "duplicate"];

const TEAM = `query Team($key: String!) {
  teams(filter: { key: { eq: $key } }, first: 1) { nodes { id states(first: 250) { nodes { id type position } } } }
}`;
const LABELS = `query Labels($name: String!) {
  issueLabels(filter: { name: { eqIgnoreCase: $name } }, first: 250) { nodes { id team { key } } }
}`;
const ADD_LABEL =
  "mutation AddLabel($input: IssueLabelCreateInput!) { result: issueLabelCreate(input: $input) { success } }";
export const UPDATE = `mutation UpdateIssue($id: String!, $input: IssueUpdateInput!) {
  result: issueUpdate(id: $id, input: $input) { success }
}`;

export const nodesOf = <Node>(node: z.ZodType<Node>) =>
  z.object({ nodes: z.array(node) }).transform(({ nodes }) => nodes);

const stateSchema = z.object({ id: z.string(), type: z.string(), position: z.number() });
const teamSchema = z.object({ id: z.string(), states: nodesOf(stateSchema) });
const labelSchema = z.object({ id: z.string(), team: z.object({ key: z.string() }).nullable() });
type Team = z.infer<typeof teamSchema>;

/** A filter on a team that is not there gives an empty list, which must not pass for an empty backlog. */
export async function findTeam(api: LinearApi): Promise<Team> {
  const [team] = (await api.query(TEAM, { key: api.team }, z.object({ teams: nodesOf(teamSchema) }))).teams;
  if (team) return team;
  throw new UsageError(`Linear has no team ${api.team} that this key can see`, {
    remedy: "Set `linear.team` to the letters that its issues start with, as ENG is for ENG-12.",
  });
}

/** The team's first state for done issues, or for those that are yet to be started. */
export function stateFor({ states }: Team, isOpen: boolean): string {
  const ordered = states.toSorted((a, b) => a.position - b.position);
  const types = isOpen ? ["unstarted", "backlog"] : ["completed"];
  const [state] = types.flatMap((wanted) => ordered.filter(({ type }) => type === wanted));
  if (state) return state.id;
  throw new TrackerRefused(400, `the team on Linear has no state of the type ${types.join(" or ")}`);
}

/** The id of the team's or the workspace's label of this name. It is made if there is none. */
export async function labelFor(api: LinearApi, team: Team, name: string): Promise<string> {
  const { issueLabels } = await api.query(LABELS, { name }, z.object({ issueLabels: nodesOf(labelSchema) }));
  const found = issueLabels.find((label) => !label.team || label.team.key === api.team);
  if (found) return found.id;
  const id = randomUUID();
  await api.mutate(ADD_LABEL, { input: { id, name, teamId: team.id } });
  return id;
}

/** Linear checks a key's permissions before it finds that there is no such issue. */
export async function requireWriteAccess(api: LinearApi): Promise<void> {
  const input = { stateId: stateFor(await findTeam(api), false) };
  try {
    await api.connection.retrying(() => api.mutate(UPDATE, { id: randomUUID(), input }));
  } catch (error) {
    if (!(error instanceof TrackerRefused)) throw error;
    if (error.status !== 403) return;
    throw new SandboxError(`the Linear key cannot write to the issues of ${api.team}, so none could be closed`, {
      detail: error.detail,
      remedy: 'Set LINEAR_API_KEY to one with the permissions "Read" and "Write".',
    });
  }
}
