/** The host's proxy variables. They may hold a login. */
export type HostProxy = { http?: string; https?: string; no?: string };

export function hostProxy(env: NodeJS.ProcessEnv): HostProxy | undefined {
  const https = env.https_proxy || env.HTTPS_PROXY;
  const http = env.http_proxy || env.HTTP_PROXY;
  const no = env.no_proxy || env.NO_PROXY;
  return https || http ? { ...(http && { http }), ...(https && { https }), ...(no && { no }) } : undefined;
}
