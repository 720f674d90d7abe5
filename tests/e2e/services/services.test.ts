import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { labelFilter } from "../../../src/engines/docker/client/connection.js";
import { runExec } from "../../../src/engines/docker/client/exec.js";
import { engine } from "../../support/docker.js";
import { lastRun, loopProject } from "../../support/loop.js";
import { serviceImages } from "./images.js";

const compose = ({ postgres, redis }) => `
x-redis: &redis
  image: ${redis}
  healthcheck: { test: [CMD, redis-cli, ping] }
services:
  app:
    build: .
    hostname: shop.test
    volumes: [".:/app", /var/run/docker.sock:/var/run/docker.sock]
  db:
    image: ${postgres}
    ports: ["\${DB_PORT:-5432}:5432"]
    env_file: db.env
    volumes: [data:/var/lib/postgresql/data, ./init:/docker-entrypoint-initdb.d:ro]
    healthcheck: { test: pg_isready -U $$POSTGRES_USER }
  cache:
    <<: *redis
    ports: [6379:6379]
  seed:
    image: ${redis}
    command: sh -c 'sleep 1; redis-cli -h cache incr seeded'
    depends_on: { cache: { condition: service_healthy } }
  queue:
    <<: *redis
    command: sh -c 'test "$$(redis-cli -h cache get seeded)" = 1 && exec redis-server --protected-mode no --dir /tmp'
    depends_on: { seed: { condition: service_completed_successfully } }
`;

const WRITE = `
  ./ask db:5432 "insert into books values ('written')"
  ./ask cache:6379 'set written 1'; ./ask cache:6379 save
  ./ask queue:6379 'set written 1'; ./ask queue:6379 save
  ./ask memo:11211 $'set written 0 0 1\\r\\n1'`;
const LOOK = `echo $(
  ./ask 127.0.0.1:5433 "select string_agg(title, ',') from books"
  ./ask localhost:6379 'exists written seeded'
  ./ask queue:6379 'exists written'
  ./ask 127.0.0.1:311 'get written')`;
const NEW = "from-init :1 :0 END";
const WRITTEN = "from-init,written :2 :1 VALUE written 0 1 1 END";

describe("a project's own services", () => {
  let project;
  let up;
  let joined;
  let run;
  let images;

  const inside = async (script: string, ...where: string[]) =>
    (await project.sandbox(["exec", ...where, "--", "bash", "-c", script])).stdout.trim();
  const container = (part: string) => `sandbox_${project.id}_main_${part}`;
  const asRoot = (part: string, script: string) => runExec(engine, container(part), { argv: ["bash", "-c", script] });
  const configure = (services) => project.configure({ ...parse(project.read("sandbox.yaml")), services });
  const parts = async () => {
    const filters = labelFilter({ "sandbox.repository": project.id });
    const containers = await engine.docker.listContainers({ all: true, filters });
    const others = [
      ...(await engine.docker.listNetworks({ filters })),
      ...(await engine.docker.listVolumes({ filters })).Volumes,
    ];
    return { containers, names: [...containers.map(({ Names }) => Names[0]), ...others.map(({ Name }) => Name)] };
  };

  beforeAll(async () => {
    images = await serviceImages();
    project = await loopProject(
      {
        undone: `${LOOK} >>~/seen; ${WRITE}; ${LOOK} >>~/seen; echo >broken; finish`,
        kept: `
          ${LOOK} >>~/seen; ${WRITE}
          ./ask cache:6379 shutdown
          for _ in {1..50}; do ./ask cache:6379 ping && break; sleep 0.2; done
          ${LOOK} >>~/seen; echo >kept
          echo 'Waiting in kept'; until test -e ~/go; do sleep 0.1; done; finish`,
      },
      {
        files: {
          "compose.yaml": compose(images),
          ".env.example": "DB_PORT=5433\nDB_USER=shop\n",
          "db.env": "POSTGRES_USER=$DB_USER\n",
          "init/1.sql": "create table books (title text); insert into books values ('from-init');",
          ask: readFileSync(new URL("ask", import.meta.url), "utf8"),
        },
        config: {
          services: { from: "compose.yaml", add: { memo: { image: images.memcached, ports: ["311:11211"] } } },
          checks: [{ name: "test", run: `${LOOK} >>/data/seen; ${WRITE}; ${LOOK} >>/data/seen; test ! -e broken` }],
          limits: { attempts: 1 },
        },
      },
    );
    const refused = await project.sandbox(["up"]);
    expect(refused.output).toContain(`run the image ${images.postgres} as the service db`);
    expect([refused.code, (await parts()).names]).toEqual([2, []]);
    const running = project.start(["up", "--trust"]);
    await running.waitFor("Waiting in kept", 300_000);
    const config = project.read("sandbox.yaml");
    configure({ from: "compose.yaml", add: { late: { image: images.redis } } });
    joined = await project.sandbox(["up", "--trust", "--detach"]);
    project.write({ "sandbox.yaml": config });
    await inside("touch ~/go");
    up = await running.exited;
    run = await lastRun(project);
  }, 400_000);
  afterAll(() => project?.remove());

  test("an agent reaches them by name and by published port, and a rollback resets them", async () => {
    expect([run.results("undone"), run.results("kept")], up.output).toEqual([["failed"], ["done"]]);
    expect((await inside("cat ~/seen")).split("\n").slice(0, 3)).toEqual([NEW, WRITTEN, NEW]);
    expect(run.prompts("kept")[0]).toContain(`- db: ${images.postgres}, at 127.0.0.1:5433, db:5432\n`);
    expect(up.output).toContain("services passed over: app (it is built from the project)");
  });

  test("one that is added during a run is said to wait for the next", () => {
    expect(joined.stderr).toContain("these services start only with the next run: late\n");
  });

  test("one that dies is started again at once, with its data", async () => {
    expect((await inside("cat ~/seen")).split("\n")[3]).toBe(WRITTEN);
    const { services } = await project.status();
    expect(services).toContainEqual({ name: "cache", member: 1, state: "ready", restarts: 1 });
    expect(services).toContainEqual({ name: "seed", member: "checker", state: "completed", restarts: 0 });
    expect((await project.sandbox(["status"])).stdout).toContain("services: db (ready), cache (ready, 1 restart)");
  });

  test("each commit's checks find nothing that an agent or an earlier commit's check wrote", async () => {
    const seen = (await inside("cat /data/seen", "--checker")).split("\n");
    // They ran before any change, on each task's commit, and on the commit that the rollback went back to.
    expect(seen).toEqual(Array(4).fill([NEW, WRITTEN]).flat());
  });

  test("an agent cannot reach the checker's services, and a service reaches no proxy", async () => {
    const addresses = (await inside("getent hosts cache | cut -d' ' -f1; hostname -I", "--checker")).split(/\s+/);
    const ping = (address: string) => `./ask ${address}:6379 ping &`;
    const toProxy = `timeout 2 bash -c ': <>/dev/tcp/${await inside("getent hosts proxy | cut -d' ' -f1")}/3128'`;
    const [own, others, fromMember, fromService] = await Promise.all([
      inside(`${ping(addresses[0])} wait`, "--checker"),
      inside(`${addresses.map(ping).join(" ")} wait; echo tried`),
      asRoot("agent", toProxy),
      asRoot("service-cache", toProxy),
    ]);
    expect([addresses.length, own, others]).toEqual([3, "+PONG", "tried"]);
    expect([fromMember.code === 0, fromService.code === 0]).toEqual([true, false]);
    const { output } = await project.sandbox(["doctor", "main"]);
    expect(output).toMatch(/networks +its own, and that of its services/);
    expect(output).toMatch(/services +10 containers, each on its member's sealed network alone/);
  });

  test("the app's names lead to the member, from a service and from the member itself", async () => {
    const server = `http.createServer((_, reply) => reply.end("the app")).listen(80); setTimeout(process.exit, 60_000)`;
    await inside(`setsid node -e '${server}' &>/dev/null </dev/null &`);
    await expect.poll(() => inside("curl -s http://shop.test"), { timeout: 30_000 }).toBe("the app");
    const get = `exec 3<>/dev/tcp/app/80; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3`;
    expect((await asRoot("service-cache", get)).stdout).toContain("the app");
  });

  test("a service's files are copies that its user cannot change", async () => {
    const { stdout } = await asRoot(
      "service-db",
      "stat -c '%U %a' /docker-entrypoint-initdb.d{,/*}; touch /.sandbox/x || echo refused",
    );
    expect(stdout).toBe("root 755\nroot 444\nrefused\n");
  });

  test("down stops them, and the next up finds their data and repeats no job", async () => {
    await project.sandbox(["down"]);
    expect((await parts()).containers.filter(({ State }) => State === "running")).toEqual([]);
    const again = await project.sandbox(["up", "--no-loop"]);
    expect(again.code, again.output).toBe(0);
    expect(await inside(`./ask db:5432 "select count(*) from books"; ./ask cache:6379 'get seeded'`)).toBe("2\n$1\n1");
  });

  test("an init script that fails is shown, and a second up does not go on with half of its data", async () => {
    project.write({ "init/2.sql": "select no_such_thing();" });
    configure({ from: "compose.yaml", only: ["db"] });
    for (const _ of [1, 2]) {
      const { code, output } = await project.sandbox(["up", "--no-loop"]);
      expect(code, output).toBe(1);
      expect(output).toMatch(/the service db failed to start: it ended with exit status 3.*no_such_thing/s);
    }
    expect((await parts()).names.filter((name) => name.includes("service-cache"))).toEqual([]);
  });

  test("an image that cannot be pulled is named", async () => {
    const registry = createServer((_, response) => response.writeHead(404).end()).listen(0, "127.0.0.1");
    await once(registry, "listening");
    const image = `127.0.0.1:${registry.address().port}/absent:1`;
    configure({ add: { gone: { image } } });
    const { output } = await project.sandbox(["up", "--no-loop", "--trust"]).finally(() => registry.close());
    expect(output).toContain(`cannot pull ${image}, the image of the service gone`);
  });

  test("nothing of them is left once the config has none", async () => {
    expect((await parts()).names.join()).toContain("checker-service-db-0");
    configure({});
    const { code, output } = await project.sandbox(["up", "--no-loop"]);
    expect(code, output).toBe(0);
    expect((await parts()).names.filter((name) => name.includes("service"))).toEqual([]);
  });
});
