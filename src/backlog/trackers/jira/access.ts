export const API_PATH = "/rest/api/3";

/** The token is EMAIL:API_TOKEN. */
export function authorization(token: string): string {
  return `Basic ${Buffer.from(token).toString("base64")}`;
}

export const TOKEN_REMEDY =
  "Export JIRA_EMAIL and JIRA_API_TOKEN, with an account of Jira Cloud and one of its API tokens.";
