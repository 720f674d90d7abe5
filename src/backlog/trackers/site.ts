/** Where a backlog is. `repository` is whatever holds the issues, such as a team on Linear. `url` has no last slash. */
export type Site = { url: string; repository: string };

/** How to reach a tracker. */
export type Route = {
  /** It is missing in a sandbox, where the proxy adds it. */
  token?: string;
  /** `token` is the whole Proxy-Authorization header, and `noProxy` has the form of NO_PROXY. */
  proxy?: { uri: string; token?: string; noProxy?: string };
  /** These CAs are trusted beside the usual roots. */
  ca?: string[];
  signal?: AbortSignal;
};
