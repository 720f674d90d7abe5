import type { Readable } from "node:stream";
import type { Parcel } from "../../../base/archive.js";
import type { Repository } from "../../../git/repository.js";
import type { Delivery } from "../../../wire/requests.js";

/** A sandbox that takes a repository's content, be its runner reached through Docker or through a socket. */
export type Recipient = {
  repository: Repository;
  name: string;
  ask(request: Delivery, body: Readable): Promise<{ refused?: string }>;
};

/** Sends the runner a request with its stream. Gives the runner's reason, if it would not take it. */
export async function deliver(to: Recipient, request: Delivery, { stream, done }: Parcel): Promise<string | undefined> {
  // Once nobody reads the stream, its writer would wait for ever to write the rest.
  const receipt = to.ask(request, stream).finally(() => stream.unpipe().resume());
  await Promise.allSettled([done, receipt]);
  await done;
  return (await receipt).refused;
}
