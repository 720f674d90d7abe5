import type { Walls } from "../../../config/walls/resolve.js";
import type { Engine } from "../../../engines/docker/client/connection.js";
import { findContainer } from "../../../engines/docker/client/containers.js";
import { runExec } from "../../../engines/docker/client/exec.js";
import { type Identity, partName } from "../../../engines/docker/labels.js";
import { judgeProof, proofCommand, proxyDown } from "../../../providers/credential-test.js";

const REMEDY = "Run sandbox up again.";

/** Tries each model's credential from inside, through the proxy. */
export async function proveCredentials(engine: Engine, identity: Identity, walls: Walls): Promise<void> {
  if (walls.proofs.length === 0) return;
  // A stopped container's address stays silent, so curl would learn this only at its deadline.
  if (!(await findContainer(engine, partName(identity, "proxy")))?.running) throw proxyDown(REMEDY);
  for (const proof of walls.proofs) {
    const reply = await runExec(engine, partName(identity, "agent"), { argv: proofCommand(proof), user: "agent" });
    const failure = judgeProof(proof, reply, REMEDY);
    if (failure) throw failure;
  }
}
