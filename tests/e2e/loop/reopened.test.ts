import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { lastRun, loopProject } from "../../support/loop.js";

test.each(["tracked", "untracked"])(
  "a task that is reopened in a %s backlog after a merge is done again, once",
  async (kind) => {
    const backlog = { "TODO.md": "- [ ] T1 Add a cart\n- [ ] T2 Add a till\n" };
    const project = await loopProject(
      { T1: "echo $n >cart.txt; finish", T2: "echo $n >till.txt; finish" },
      { backlog: false, files: kind === "tracked" ? backlog : {}, config: { checks: ["true"] } },
    );
    onTestFinished(() => project.remove());
    const read = (path) => readFileSync(join(project.path, path), "utf8");
    const succeed = async (...args) => {
      const { code, output } = await project.sandbox(args);
      expect(code, output).toBe(0);
      return output;
    };
    project.write(backlog);
    expect(await succeed("up")).not.toMatch(/T1:? T1/);
    await succeed("merge");
    expect(read("TODO.md")).toBe("- [x] T1 Add a cart\n- [x] T2 Add a till\n");

    project.write({ "TODO.md": "- [ ] T1 Add a cart\n  It must keep its items overnight.\n- [x] T2 Add a till\n" });
    await project.git("rm", "--quiet", "cart.txt");
    await project.git("commit", "--quiet", "--all", "--message", "Take the cart out again");
    await succeed("up");
    expect((await lastRun(project)).prompts()).toEqual([expect.stringContaining("keep its items overnight")]);

    await succeed("up");
    expect((await lastRun(project)).prompts()).toEqual([]);
    await succeed("merge");
    expect([read("cart.txt"), read("till.txt")]).toEqual(["2\n", "1\n"]);
    expect(read("TODO.md")).toContain("- [x] T1 Add a cart\n  It must keep");
  },
);
