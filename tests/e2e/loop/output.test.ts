import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { branchFiles, loopProject } from "../../support/loop.js";

/** How often the flood's line with this number is in an output. */
const times = (output, number) => output.split("\n").filter((line) => line.endsWith(`00000${number}`)).length;

describe("an agent that floods, while nobody reads", () => {
  let project;
  let up;
  let whileStopped;

  beforeAll(async () => {
    const flood = "seq -f '%0999g' 3000";
    project = await loopProject({
      waits: `echo begun; until test -e ~/go; do sleep 0.05; done; ${flood}; echo 1 >a.txt; finish`,
      floods: `${flood}; echo 1 >b.txt; finish`,
      long: "head -c 50000000 /dev/zero | tr '\\0' x; echo; echo 1 >c.txt; finish",
    });
    const running = project.start(["up"]);
    await running.waitFor("begun");
    running.kill("SIGSTOP");
    await project.sandbox(["exec", "--", "touch", "/home/agent/go"]);
    whileStopped = await project.sandbox(["logs", "--follow"]);
    running.kill("SIGCONT");
    up = await running.exited;
  });
  afterAll(() => project?.remove());

  test("is not held up, and the reader misses nothing when it wakes", async () => {
    expect(whileStopped.stdout).toContain("Done: 3 of 3");
    expect([up.code, times(up.stdout, 1000)], up.stderr).toEqual([0, 2]);
    expect(await branchFiles(project)).toEqual(expect.arrayContaining(["a.txt", "b.txt", "c.txt"]));
  });

  test("is cut in the log, which says where the rest is", async () => {
    expect(up.output.match(/rest is left out of this log.*/g)).toEqual(
      [1, 2].map((call) => `rest is left out of this log. See: sandbox logs --transcript ${call}`),
    );
    expect(times(up.stdout, 3000)).toBe(0);
    expect(times((await project.sandbox(["logs", "--transcript", "2"])).stdout, 3000)).toBe(1);
  });

  test("leaves both ends of a 50 MB line in the transcript, and the claim that follows it counts", async () => {
    const { stdout } = await project.sandbox(["logs", "--transcript", "3"]);
    expect(stdout.length).toBeLessThan(16.1 * 2 ** 20);
    expect(stdout.replaceAll(/x+/g, "x")).toBe("x\n[… 33222809 bytes cut …]\nx\n<promise>DONE</promise>\n");
  });
});
