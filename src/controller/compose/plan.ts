import { basename } from "node:path";
import { list } from "../../base/format.js";
import type { Emit } from "../../base/progress.js";
import { ENGINE_HOST } from "../../egress/host.js";
import { describeGrant, type Grant } from "../../egress/policy.js";
import type { LoadedProject } from "../load/project.js";
import type { Plan } from "../plan/plan.js";
import { type ComposePlan, hasMarker } from "./stored-plan.js";

/** Splits a plan that was made with markers into the rules that a user may edit, and the rest. */
export function composePlan(
  { repository, config, secrets }: LoadedProject,
  plan: Plan,
  variables: string[],
  emit: Emit,
) {
  const { grants, parent, ...policy } = secrets.policy;
  const isPlain = (grant: Grant) => !grant.credential && !grant.runnerOnly;
  const isPortable = parent && !parent.login && parent.host !== ENGINE_HOST;
  if (parent && !isPortable) {
    emit({ type: "warning", text: "the proxy in HTTPS_PROXY is left out, as it has a login or is on this machine" });
  }
  const { env } = plan.environment;
  const personal = Object.keys(config.user.env ?? {}).filter(
    (name) => env[name] === config.user.env?.[name] && env[name] !== config.project.env?.[name],
  );
  if (personal.length > 0) emit({ type: "warning", text: `the env of your own config is left out: ${list(personal)}` });

  const entries = (config.notify ?? []).flatMap(({ urlFrom, format, on }) => (urlFrom ? { urlFrom, format, on } : []));
  if (config.notify?.some(({ url }) => url !== undefined)) {
    emit({ type: "warning", text: "the notify url of your own config is left out: name a variable with urlFrom" });
  }
  const marked = variables.filter((name) => grants.some(({ credential }) => credential && hasMarker(credential, name)));

  const { steps, setup, work, carry } = plan.run;
  const stored: ComposePlan = {
    v: 1,
    secrets: [...new Set([...marked, ...entries.map(({ urlFrom }) => urlFrom)])],
    ...(entries.length > 0 && { notify: { project: basename(repository.root), entries } }),
    policy: { ...policy, grants: grants.filter((grant) => !isPlain(grant)), ...(isPortable && { parent }) },
    proofs: plan.credentialTests,
    surroundings: {
      ...plan.environment,
      env: Object.fromEntries(Object.entries(env).filter(([name]) => !personal.includes(name))),
    },
    carry: carry.map(({ path }) => path),
    spec: {
      steps,
      setup,
      work:
        work.job === "loop" && work.source.from === "files" ? { ...work, source: { ...work.source, files: [] } } : work,
    },
  };
  return { stored, allowlist: [...new Set(grants.filter(isPlain).flatMap(describeGrant))] };
}
