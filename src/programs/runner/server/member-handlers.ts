import type { Session } from "../member/session.js";
import { unpackObjects, writePack } from "../workspace/git.js";
import { receiveObjects } from "../workspace/lfs.js";
import type { Handlers } from "./http2.js";
import { readHandlers } from "./read-handlers.js";

/** What the coordinator may ask of a member. */
export function memberHandlers(session: Session): Handlers {
  return {
    transcript: readHandlers.transcript,
    exportLfs: readHandlers.exportLfs,
    operate({ name, params }, { thenSend }) {
      thenSend((output) => session.operate(name, params, output));
      return {};
    },
    pack({ want, have }, { thenSend }) {
      thenSend((output, signal) => writePack(want, have, output, { signal }));
      return {};
    },
    unpack: (_, { upload }) => unpackObjects(upload).then(() => ({})),
    lfs: (_, { upload }) => receiveObjects(upload).then(() => ({})),
  };
}
