import { expect, onTestFinished, test } from "vitest";
import { branchFiles, lastRun, loopProject } from "../../support/loop.js";

test("Postgres is restarted for the checks and the next agent, and is reset by a rollback or when it is ruined", async () => {
  const sql = "psql -d app -Atc";
  const project = await loopProject(
    {
      kills: `echo 1 >kills.txt; ${sql} 'insert into notes values (1)' -c checkpoint; pkill -KILL postgres; finish`,
      spoils: `${sql} 'select count(*) from notes'; ${sql} 'create table spoiled ()'; touch broken; finish`,
      ruins: "echo 1 >ruins.txt; echo nonsense >>/data/postgres/postgresql.conf; pkill -KILL postgres; finish",
      after: `${sql} "select string_agg(tablename, ',') from pg_tables where schemaname = 'public'" >after.txt; ${sql} 'select count(*) from notes' >>after.txt; finish`,
    },
    {
      config: {
        template: "php-8.4",
        setup: [
          `${sql} 'create table if not exists notes (id int)'`,
          "echo ran >>~/setups; mkdir -p cache; date >cache/made",
        ],
        checks: [`${sql} 'select 1' && test ! -e broken`],
        limits: { attempts: 1 },
      },
    },
  );
  onTestFinished(() => project.remove());
  const up = await project.sandbox(["up"]);
  const run = await lastRun(project);
  expect(
    run.tasks.map(({ status }) => status),
    up.output,
  ).toEqual(["done", "blocked", "done", "done"]);
  expect(run.of("agent.text", "spoils")[0].text).toBe("1");
  expect(await project.git("show", "sandbox/main:after.txt")).toBe("notes\n0");
  expect(await branchFiles(project)).not.toContain("cache/made");

  expect((await project.sandbox(["up", "--no-loop"])).code).toBe(0);
  expect((await project.sandbox(["exec", "--", "cat", "/home/agent/setups"])).stdout).toBe("ran\nran\nran\n");
});
