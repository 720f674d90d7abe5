import type { Emit } from "../../base/progress.js";
import { ENTER, WORKSPACE } from "../../wire/paths.js";
import type { Engine, ImageStore } from "../engine.js";
import { connect, connectToPodman, type DockerClient } from "./client/connection.js";
import { findContainer } from "./client/containers.js";
import { startExec } from "./client/exec.js";
import { listImages } from "./client/images.js";
import { describeEngine } from "./client/info.js";
import { nameOf, tagImage } from "./client/registry.js";
import { examineEngine } from "./doctor/engine.js";
import { examineWalls } from "./doctor/walls.js";
import { ensureProxy, ensureSandbox } from "./ensure.js";
import { isUpToDate, makeImage } from "./images/build.js";
import { obtainImage, referenceOf, shareImage } from "./images/registry.js";
import { FORMAT, LABEL, partName } from "./labels.js";
import { diskUsage, findLeftovers, findUnusedImages } from "./leftovers.js";
import { containerOf, listMembers, memoryOfMembers, startMembers } from "./members.js";
import { startPublisher } from "./mounted-tree.js";
import { ensureNetwork } from "./network.js";
import { observeSandboxes } from "./observe.js";
import { warnOfOwnAddress } from "./own-address.js";
import { openProxy } from "./proxy-control.js";
import { readProxyLog, readStatusFile } from "./reader.js";
import { connectReader, connectRunner } from "./runner-connection.js";
import { removeStandIn, startStandIn } from "./stand-in.js";
import { destroySandbox, stopSandbox } from "./teardown.js";

/** Connects to the engine that the `docker` command would use. */
export async function connectDocker(env: NodeJS.ProcessEnv, emit: Emit): Promise<Engine> {
  return engineOf(await connect(env, emit));
}

export async function connectPodman(env: NodeJS.ProcessEnv, emit: Emit): Promise<Engine> {
  return engineOf(await connectToPodman(env, emit));
}

function engineOf(client: DockerClient): Engine {
  return {
    name: client.isPodman ? "Podman" : "Docker",
    address: client.address,
    isLocal: client.isLocal,
    images: imageStore(client),
    facts: () => describeEngine(client),

    list: (repository) => observeSandboxes(client, repository),
    async ensure(spec, emit) {
      const members = await ensureSandbox(client, spec, emit);
      await warnOfOwnAddress(client, spec.identity, emit);
      return members;
    },
    ensureProxy: async (id, spec) => ensureProxy(client, id, spec, await ensureNetwork(client, id)),
    startMembers: (id) => startMembers(client, id),
    publishCommits: (spec, start) => startPublisher(client, spec, start),
    stop: (id) => stopSandbox(client, id),
    destroy: (id, { isMerged }) => destroySandbox(client, id, isMerged),

    members: (id) => listMembers(client, id),
    connect: (id, member) => connectRunner(client, id, member),
    connectReader: (id, member) => connectReader(client, id, member),
    async runnerState(id) {
      const agent = await findContainer(client, partName(id, "agent"));
      return agent?.running ? "running" : agent?.ranOutOfMemory ? "out-of-memory" : "stopped";
    },
    openProxy: (id) => openProxy(client, id),
    proxyLog: (id) => readProxyLog(client, id),
    readStatusFile: (id, path) => readStatusFile(client, id, path),
    memory: (id) => memoryOfMembers(client, id),
    async exec(id, member, argv, terminal) {
      const agent = await findContainer(client, containerOf(id, member));
      if (!agent?.running) return undefined;
      const tty = terminal && { tty: true, size: terminal, env: { TERM: terminal.type } };
      return startExec(client, agent.id, { argv: [ENTER, ...argv], user: "agent", cwd: WORKSPACE, ...tty });
    },

    examineEngine: () => examineEngine(client),
    examineWalls: (id, policy) => examineWalls(client, id, policy),
    diskUsage: (ids) => diskUsage(client, ids),
    leftovers: (repository) => findLeftovers(client, repository),
    startStandIn: (standIn) => startStandIn(client, standIn),
    removeStandIn: ({ name }) => removeStandIn(client, name),
  };
}

function imageStore(client: DockerClient): ImageStore {
  return {
    isUpToDate: (plan, emit) => isUpToDate(client, plan, emit),
    ensure: (plan, source, emit) => obtainImage(client, plan, source, emit),
    build: (plan, options, emit) => makeImage(client, plan, options, emit),
    push: (plan, repository, emit) => shareImage(client, plan, repository, emit),
    unused: () => findUnusedImages(client),
    async nameIn(repository, plan) {
      const reference = await referenceOf(client, plan, repository);
      await tagImage(client, plan.tag, reference);
      return nameOf(reference);
    },
    async list() {
      const all = await listImages(client, { [LABEL.format]: FORMAT });
      return all.filter(({ names }) => names.length > 0).sort((a, b) => b.created - a.created);
    },
  };
}
