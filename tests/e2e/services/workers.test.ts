import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runExec } from "../../../src/engines/docker/client/exec.js";
import { engine } from "../../support/docker.js";
import { lastRun, loopProject } from "../../support/loop.js";
import { serviceImages } from "./images.js";

const redis = (command: string) => `./ask 127.0.0.1:6380 '${command}'`;

// Nothing says that this is a job, as with one that makes a bucket.
const JOB = {
  image: "debian:trixie-slim",
  command: ["bash", "-c", "sleep 3; exec 3<>/dev/tcp/cache/6379; echo set bucket yes >&3; read -u 3"],
  depends_on: ["cache"],
};

// The first time that it meets the file `crash`, the check ends the server, which keeps nothing on disk.
const CHECK = `
  if [[ -e crash && ! -e /data/crashed ]]; then touch /data/crashed; ${redis("shutdown nosave")}; exit 1; fi
  ${redis("get seeded")} | grep -q yes`;

describe("services with several workers", () => {
  let project;
  let up;
  let run;

  const inside = async (script: string, ...where: string[]) =>
    (await project.sandbox(["exec", ...where, "--", "bash", "-c", script])).stdout.trim();
  const container = () => `sandbox_${project.id}_main_service-cache`;
  const inService = (script: string) => runExec(engine, container(), { argv: ["bash", "-c", script] });
  const state = async () =>
    (await project.status()).services.find(({ member, name }) => member === 1 && name === "cache").state;
  const eventually = { timeout: 120_000, interval: 500 };

  beforeAll(async () => {
    const images = await serviceImages();
    project = await loopProject(
      {
        one: `${redis("exists seeded")} >one; finish`,
        two: `${redis("exists seeded")} >two; echo >crash; finish`,
      },
      {
        files: { ask: readFileSync(new URL("ask", import.meta.url), "utf8") },
        config: {
          services: { add: { cache: { image: images.redis, ports: ["6380:6379"] }, job: JOB } },
          setup: [`${redis("get bucket")} >>/data/buckets`, redis("set seeded yes")],
          checks: [{ name: "test", run: CHECK }],
        },
      },
    );
    up = await project.sandbox(["up", "--trust", "--parallel", "2"]);
    run = await lastRun(project);
  }, 400_000);
  afterAll(() => project?.remove());

  test("each worker has its own", async () => {
    expect(up.code, up.output).toBe(0);
    const seen = await Promise.all(["one", "two"].map((file) => project.git("show", `sandbox/main:${file}`)));
    expect(seen).toEqual([":1", ":1"]);
    const count = (...where: string[]) => inside(redis("incr visits"), ...where);
    expect([await count(), await count(), await count("--worker", "2")]).toEqual([":1", ":2", ":1"]);
    const jobs = (await project.status()).services.filter(({ name }) => name === "job");
    expect(jobs.map(({ member, state }) => `${member} ${state}`)).toEqual([
      "1 completed",
      "2 completed",
      "checker completed",
    ]);
  });

  test("setup waits for a job that nothing depends on", async () => {
    expect(await inside("head -n 2 /data/buckets", "--worker", "2")).toBe("$3\nyes");
  });

  test("one that dies during a check gets the setup's data again, and costs no attempt", () => {
    expect(run.results().sort()).toEqual(["done", "done"]);
    expect(up.output).toContain("the service cache died, and was started again");
    expect(up.output).toContain("a server died during the check test, so that runs once more");
  });

  test("one whose whole container dies comes back with its data", async () => {
    await inside(`${redis("set kept yes")}; ${redis("save")}`);
    // This ends every process of the service's container, and so its supervisor too.
    await inService("kill -KILL -1");
    await expect.poll(state, eventually).toBe("idle");
    const { output } = await project.sandbox(["up", "--no-loop"]);
    expect(output).toContain("the service cache died, and was started again");
    expect(await inside(redis("exists kept seeded"))).toBe(":2");
  });

  test("one that cannot start on its data is shown by status, and reset by up", async () => {
    await inService("echo ruined >/data/dump.rdb; redis-cli shutdown nosave");
    await expect.poll(state, eventually).toBe("failed");
    expect((await project.sandbox(["status"])).stdout).toMatch(/cache \(failed.*Repair them: sandbox up main/);
    const { code, output } = await project.sandbox(["up", "--no-loop"]);
    expect(code, output).toBe(0);
    expect(output).toMatch(/the service cache failed to start.*It ran before, so its data is reset/s);
    expect(await inside(`${redis("exists kept")}; ${redis("exists seeded")}`)).toBe(":0\n:1");
  });
});
