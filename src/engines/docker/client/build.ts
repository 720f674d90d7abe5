import { Readable } from "node:stream";
import { tarOf } from "../../../base/archive.js";
import type { FileToCopy } from "../../../image/data.js";
import { decode, type Status, statusSchema } from "./buildkit/messages.js";
import { openSession } from "./buildkit/session.js";
import { type DockerClient, type Labels, request } from "./connection.js";
import { messagesIn } from "./images.js";
import { encodeForHeader, type Login, registryOf } from "./login.js";

export type Build = {
  tag: string;
  files: FileToCopy[];
  labels: Labels;
  args: Record<string, string>;
  hostNetwork: boolean;
  cache: boolean;
  /** For the images that the build pulls. */
  login(registry: string): Promise<Login>;
  signal: AbortSignal;
};

export async function* buildWithBuildKit(client: DockerClient, build: Build): AsyncGenerator<Status> {
  const session = await openSession(client, build.login, build.signal);
  try {
    for await (const { id, aux } of await send(client, build, { version: "2", session: session.id })) {
      if (id === "moby.buildkit.trace" && typeof aux === "string")
        yield decode("Status", statusSchema, Buffer.from(aux, "base64"));
    }
  } finally {
    session.close();
  }
}

/** Builds with Docker's classic builder or with Podman's, and yields the output in pieces of any size. */
export async function* buildClassically(client: DockerClient, build: Build): AsyncGenerator<string> {
  // These cannot ask for a login, so they get beforehand those that the Dockerfile may need.
  const dockerfile = build.files.find(({ name }) => name === "Dockerfile")?.content ?? "";
  const logins = await Promise.all(registriesIn(`${dockerfile}`).map(build.login));
  const stored = logins.filter(
    ({ username, identitytoken, registrytoken }) => username ?? identitytoken ?? registrytoken,
  );
  const config = encodeForHeader(Object.fromEntries(stored.map((login) => [login.serveraddress, login])));
  const messages = await send(client, build, { version: "1", forcerm: "true" }, { "X-Registry-Config": config });
  for await (const { stream, status, id, progressDetail } of messages) {
    if (stream) yield stream;
    else if (status && !progressDetail?.current) yield `${id ? `${id}: ` : ""}${status}\n`;
  }
}

/** The name of a stage counts as an image of Docker Hub, where the base images are anyway. */
export function registriesIn(dockerfile: string): string[] {
  const images = [...dockerfile.matchAll(/^\s*FROM\s+(?:--\S+\s+)*(\S+)|(?:--|,|=)from=([^\s,]+)/gim)];
  return [...new Set(images.map(([, base, source]) => registryOf(base ?? source ?? "")))];
}

async function send(client: DockerClient, build: Build, own: Record<string, string>, headers = {}) {
  const query = {
    t: build.tag,
    labels: JSON.stringify(build.labels),
    buildargs: JSON.stringify(build.args),
    nocache: `${!build.cache}`,
    ...(build.hostNetwork && { networkmode: "host" }),
    ...own,
  };
  const response = await request(client, "/build", {
    method: "POST",
    query,
    headers: { ...headers, "Content-Type": "application/x-tar" },
    file: await tarOf(build.files.map((file) => ({ ...file, mtime: new Date(0) }))),
    isStream: true,
    abortSignal: build.signal,
  });
  if (!(response instanceof Readable)) throw new Error("The engine did not start the build.");
  return messagesIn(response);
}
