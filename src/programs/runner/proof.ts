import { type Proof, type ProofReply, proofCommand } from "../../providers/credential-test.js";
import { runTool } from "./process/tool.js";

const ANY_STATUS = Array.from({ length: 256 }, (_, status) => status);

export async function prove(proof: Proof): Promise<ProofReply> {
  const { code, stdout, stderr } = await runTool(proofCommand(proof), { cwd: "/", accept: ANY_STATUS });
  return { code, stdout: stdout.toString(), stderr };
}
