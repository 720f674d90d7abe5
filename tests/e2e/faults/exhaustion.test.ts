import { expect, onTestFinished, test } from "vitest";
import { lastRun, loopProject } from "../../support/loop.js";

const PIDS = 150;
const MEGABYTES = 400;

// Both stop at three times the limit, so an engine that does not enforce it fails the test and harms nothing.
const BOMB = `#!/usr/bin/env python3
import os, time
def spread(count):
    while count > 1:
        try:
            is_child = os.fork() == 0
        except BlockingIOError:
            time.sleep(0.3)
            continue
        if is_child: os.setsid()
        count //= 2
spread(${3 * PIDS})
time.sleep(120)
`;
const HOG = `#!/usr/bin/env python3
held = [b"x" * 2**20 for _ in range(${3 * MEGABYTES})]
`;

test("a fork bomb or a memory hog ends its iteration with a named cause, and the run goes on", async () => {
  const sql = "psql -Atc 'select 1'";
  const project = await loopProject(
    {
      bomb: "((n > 1)) || exec ./bomb; pgrep -cf '[.]/bomb' >bomb.txt; finish",
      hog: "((n > 1)) || exec ./hog; echo 1 >hog.txt; finish",
      checked: "if ((n == 1)); then touch lit; else rm lit; fi; echo 1 >checked.txt; finish",
      learns: `./hog; ${sql} >learns.txt; finish`,
      server: "echo 1 >server.txt; finish",
    },
    {
      files: { bomb: BOMB, hog: HOG },
      config: {
        template: "php-8.4",
        resources: { pids: PIDS, memory: `${MEGABYTES}m` },
        checks: [
          `if test -e lit; then exec ./bomb; fi; if test -e server.txt && mkdir /data/doomed; then pkill -KILL postgres; fi; ${sql}`,
        ],
      },
    },
  );
  onTestFinished(() => project.remove());
  const up = await project.sandbox(["up"]);
  expect(up.code, up.output).toBe(0);

  const run = await lastRun(project);
  const firstOf = (id: string) => run.of("iteration.finished", id)[0];
  expect(firstOf("bomb").reason).toMatch(/^the sandbox ran out of processes \(raise resources.pids\)/);
  expect(firstOf("hog").reason).toMatch(/^the sandbox ran out of memory \(raise resources.memory\)/);
  expect(firstOf("checked").detail).toContain("the sandbox ran out of processes");
  for (const id of ["bomb", "hog", "checked"]) expect(run.results(id)).toEqual(["failed", "done"]);
  expect(await project.git("show", "sandbox/main:bomb.txt")).toBe("0");

  // An agent that outlives its hog may finish, and a server's death is not held against a task.
  expect([run.results("learns"), run.results("server")]).toEqual([["done"], ["done"]]);
  expect(run.of("notice", "learns")[0].text).toContain("ran out of memory");
  expect(run.of("notice", "server")[0].text).toContain("a server died during the check");
  expect(run.of("run.interrupted")).toEqual([]);
});
