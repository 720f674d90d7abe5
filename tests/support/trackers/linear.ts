import { buildSchema, execute, type GraphQLSchema, parse, validate } from "graphql";
import { add, type Reply } from "../github/rest.js";
import { type Issue, type Note, type State, VIEWER } from "../github/state.js";
import {
  addNote,
  blockersOf,
  editNote,
  isBot,
  iso,
  issuesIn,
  KEY,
  keyOf,
  notesOf,
  type Request,
  setState,
  updatedAt,
} from "./issues.js";

const STATES = [
  { id: "canceled", type: "canceled", position: 0 },
  { id: "released", type: "completed", position: 9 },
  { id: "closed", type: "completed", position: 3 },
  { id: "open", type: "unstarted", position: 1 },
];
const TEAM = { id: "team-id", key: KEY, states: (page) => connection(STATES, page) };

const failure = (message: string, type: string, code = "") => ({ message, extensions: { type, code } });
function fail(message: string, type = "invalid input"): never {
  throw Object.assign(new Error(message), failure(message, type));
}

/** Runs each query against the published schema, which refuses a field, an argument or a value that Linear lacks. */
export function linearServer(source: () => string) {
  let schema: GraphQLSchema;
  return (state: State, { body, login }: Request): Reply => {
    if (login !== state.token)
      return { status: 400, body: { errors: [failure("Authentication required", "authentication error")] } };
    if (state.rateLimit.remaining === 0) {
      const headers = {
        "x-ratelimit-requests-remaining": "0",
        "x-ratelimit-requests-reset": `${state.rateLimit.reset * 1000}`,
      };
      return {
        status: 400,
        headers,
        body: { errors: [failure("Rate limit exceeded", "invalid input", "RATELIMITED")] },
      };
    }
    if (state.isReadOnly && body.query.startsWith("mutation"))
      return { status: 400, body: { errors: [failure("Invalid scope: `write` required", "forbidden")] } };
    schema ??= buildSchema(source(), { assumeValid: true });
    const document = parse(body.query);
    const errors = validate(schema, document);
    if (errors.length > 0) return { status: 400, body: { errors } };
    return { status: 200, body: execute({ schema, document, variableValues: body.variables, rootValue: root(state) }) };
  };
}

function root(state: State) {
  const all = () => issuesIn(state).map((issue) => shown(state, issue));
  const find = (id: string) => issuesIn(state).find((issue) => keyOf(issue) === id) ?? fail("Entity not found: Issue");
  const labels = () =>
    [...new Set(issuesIn(state).flatMap((issue) => issue.labels))].map((name) => ({ id: name, name }));
  const edited = (status: number) =>
    status === 200
      ? { success: true }
      : status === 404
        ? fail("Entity not found: Comment")
        : fail("Forbidden", "forbidden");
  return {
    teams: (page) => connection([TEAM], page),
    issues: (page) => connection(all().reverse(), page),
    issue: ({ id }) => shown(state, find(id)),
    issueLabels: (page) => connection(labels(), page),
    comments: (page) =>
      connection(
        issuesIn(state).flatMap((issue) => commentsOf(state, issue)),
        page,
      ),
    issueLabelCreate: ({ input }) => {
      state.labelNames = { ...state.labelNames, [input.id]: input.name };
      return { success: true };
    },
    issueCreate: ({ input: { title, description, labelIds, teamId } }) => {
      if (teamId !== TEAM.id) fail("Entity not found: Team");
      const names = labelIds.map((id) => state.labelNames?.[id] ?? id);
      return { success: Boolean(add(issuesIn(state), { title, body: description, labels: names })) };
    },
    issueUpdate: ({ id, input }) => ({ success: Boolean(setState(find(id), input.stateId)) }),
    commentCreate: ({ input }) => ({ success: Boolean(addNote(find(input.issueId), input.body)) }),
    commentUpdate: ({ id, input }) => edited(editNote(state, id, input.body)),
    commentDelete: ({ id }) => edited(editNote(state, id)),
  };
}

/** A reader is a guest, and a stranger writes by way of an integration that a member has set up. */
function author(state: State, login: string) {
  const isOutside = !state.permissions[login] && !isBot(login);
  const user = {
    displayName: isOutside ? "writer" : login,
    guest: login === "reader",
    app: isBot(login),
    isMe: login === VIEWER,
  };
  return { user, outsider: isOutside ? { id: login } : null };
}

function commentsOf(state: State, issue: Issue) {
  const shownNote = ({ id, user: login, body, time }: Note) => {
    const { user, outsider } = author(state, login);
    const place = { identifier: keyOf(issue), team: TEAM };
    return { id, body, user, externalUser: outsider, createdAt: iso(time), updatedAt: iso(time), issue: place };
  };
  return notesOf(issue).map(shownNote).reverse();
}

function shown(state: State, issue: Issue) {
  const { user, outsider } = author(state, issue.user);
  const relations = () => blockersOf(state, issue).map((other) => ({ type: "blocks", issue: shown(state, other) }));
  const reopening = { createdAt: iso(issue.reopenedAt), fromState: STATES[2], toState: STATES[3] };
  return {
    identifier: keyOf(issue),
    title: issue.title,
    description: issue.body,
    priority: { high: 2, low: 4 }[issue.priority] ?? 0,
    updatedAt: updatedAt(issue),
    creator: user,
    externalUserCreator: outsider,
    team: TEAM,
    state: STATES.find(({ id }) => id === issue.state),
    labels: (page) =>
      connection(
        issue.labels.map((name) => ({ name })),
        page,
      ),
    inverseRelations: (page) => connection(relations(), page),
    comments: (page) => connection(commentsOf(state, issue), page),
    history: (page) => connection(issue.reopenedAt ? [reopening] : [], page),
  };
}

function connection(all: object[], { filter = {}, first = 50, after = "0" }) {
  if (first > 250) fail("Argument Validation Error");
  const found = all.filter((node) => matches(node, filter));
  const end = Number(after) + first;
  return {
    nodes: found.slice(Number(after), end),
    pageInfo: { hasNextPage: end < found.length, endCursor: String(end) },
  };
}

const COMPARATORS = {
  eq: (value, wanted) => value === wanted,
  eqIgnoreCase: (value, wanted) => value.toLowerCase() === wanted.toLowerCase(),
  startsWith: (value, wanted) => value.startsWith(wanted),
  nin: (value, unwanted) => !unwanted.includes(value),
  or: (value, filters) => filters.some((filter) => matches(value, filter)),
  some: (list, filter) => list({ filter }).nodes.length > 0,
};

function matches(value, filter: object): boolean {
  return Object.entries(filter).every(
    ([key, wanted]) => COMPARATORS[key]?.(value, wanted) ?? matches(value[key], wanted),
  );
}
