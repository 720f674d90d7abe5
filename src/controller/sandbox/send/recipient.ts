import { receiptSchema } from "../../../wire/requests.js";
import type { Plan } from "../../plan/plan.js";
import { askRunner } from "../agent/runner.js";
import type { Sandbox } from "../sandbox.js";
import type { Recipient } from "./upload.js";

export function recipientOf(sandbox: Sandbox): Recipient {
  return {
    repository: sandbox.repository,
    name: sandbox.identity.name,
    ask: (request, body) => askRunner(sandbox, request, receiptSchema, body),
  };
}

/** The files that go in as they are on disk. */
export function sentPaths({ spec, source }: Plan): string[] {
  return [...spec.carry, ...(source?.from === "files" ? source.files : [])].map(({ path }) => path);
}
