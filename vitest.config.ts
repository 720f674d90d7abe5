import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Each of these builds an image of its own, or tests what one installs. With them, CI on a new machine would take too long. */
const OWN_IMAGES = [
  "tests/e2e/image/{contents,stacks,mariadb,packages,dependencies,laravel-vite}.test.ts",
  "tests/e2e/config/{ci,toolchain}.test.ts",
  "tests/e2e/engines/registry.test.ts",
  "tests/e2e/services/workers.test.ts",
  "tests/e2e/proxied-tools.test.ts",
  "tests/e2e/agents.test.ts",
];

/** CI has no time for these either. Together they take ten minutes. */
const LONG = [
  "tests/e2e/loop/{claims,sources,red,reopened,keeping-up}.test.ts",
  "tests/e2e/cli/{volumes-only,second-day,streaming}.test.ts",
  "tests/e2e/{codex,github-issues,several,review}.test.ts",
  "tests/e2e/{demo/from-git,faults/exhaustion,image/setup-faults,landing/{content,conflicts}}.test.ts",
];

/** These run a second time, with the engine behind ssh. */
const REMOTE = [
  "tests/e2e/{forward,pull-request,loop/steering,report/serve,services/services}.test.ts",
  "tests/e2e/cli/{plan,second-day}.test.ts",
];

/** Vitest starts large files first. These are short but slow, and one that starts last keeps the run waiting. */
const SLOW =
  /e2e\/(codex|php-backlog|review|(demo|faults)\/[\w-]+|release\/(json|upgrade)|loop\/(red|reopened|keeping-up))\.test\.ts$/;

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isSlow = ({ moduleId }: TestSpecification) => Number(SLOW.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

const withEngine = {
  globalSetup: ["tests/support/build-images.ts"],
  setupFiles: ["tests/support/await-images.ts"],
  testTimeout: 300_000,
  hookTimeout: 900_000,
};

export default defineConfig({
  test: {
    maxWorkers: 3,
    sequence: { sequencer: SlowFirst },
    projects: [
      { test: { name: "unit", include: ["tests/unit/**/*.test.ts"], testTimeout: 60_000 } },
      { test: { name: "integration", include: ["tests/integration/**/*.test.ts"], testTimeout: 60_000 } },
      {
        test: {
          ...withEngine,
          name: "e2e",
          include: ["tests/e2e/**/*.test.ts"],
          exclude: [...OWN_IMAGES, ...LONG],
          sequence: { groupOrder: 1 },
        },
      },
      { test: { ...withEngine, name: "long", include: LONG, sequence: { groupOrder: 1 } } },
      {
        test: {
          ...withEngine,
          name: "long-faults",
          include: ["tests/e2e/faults/faults.test.ts"],
          env: { FAULT_WORKERS: "3" },
          sequence: { groupOrder: 1 },
        },
      },
      { test: { ...withEngine, name: "images", include: OWN_IMAGES, sequence: { groupOrder: 2 } } },
      {
        test: {
          ...withEngine,
          name: "remote",
          include: REMOTE,
          setupFiles: [...withEngine.setupFiles, "tests/support/over-ssh.ts"],
          sequence: { groupOrder: 1 },
        },
      },
      {
        test: {
          ...withEngine,
          name: "podman",
          include: ["tests/e2e/engine-suite/walls.test.ts", "tests/podman/*.test.ts"],
          sequence: { groupOrder: 4 },
        },
      },
      {
        test: {
          ...withEngine,
          name: "cluster",
          include: ["tests/e2e/engine-suite/*.test.ts", "tests/cluster/*.test.ts"],
          globalSetup: ["tests/support/cluster/images.ts"],
          setupFiles: ["tests/support/cluster/setup.ts"],
          // The files share the cluster's DNS and its nodes.
          fileParallelism: false,
          sequence: { groupOrder: 3 },
        },
      },
    ],
  },
});
