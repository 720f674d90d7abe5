// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are the variables of Compose.
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { init } from "../../../src/controller/init.js";
import { link, load, planOf, projectWith, refusalOf, TASKS, textOf } from "./planning.js";

function withServices(compose: string | object, files = {}, config = {}) {
  return projectWith({
    ...TASKS,
    "compose.yaml": typeof compose === "string" ? compose : stringify({ services: compose }),
    "sandbox.yaml": stringify({ services: { from: "compose.yaml" }, ...config }),
    ...files,
  });
}

async function planned(project, env = {}) {
  const asked: string[] = [];
  const approve = async (lines) => asked.push(...lines) > 0;
  const plan = await planOf(project, {}, { approve, env: { ...project.env, ...env } });
  const specs = Object.fromEntries((plan.sandbox.services ?? []).map((spec) => [spec.name, spec]));
  const sent = Object.fromEntries((plan.run.services ?? []).map((service) => [service.name, service]));
  return { ...plan, specs, sent, asked, said: plan.notices.map(({ text }) => text).join("\n") };
}

describe("a Laravel project with Sail", () => {
  const COMPOSE = `
services:
  laravel.test:
    build: { context: ./vendor/laravel/sail/runtimes/8.4, args: { WWWGROUP: '\${WWWGROUP:?}' } }
    image: sail-8.4/app
    volumes: ['.:/var/www/html']
    depends_on: [pgsql, selenium]
  pgsql:
    image: 'postgres:17'
    ports: ['\${FORWARD_DB_PORT:-5432}:5432']
    environment:
      POSTGRES_DB: '\${DB_DATABASE}'
      POSTGRES_USER: '\${DB_USERNAME}'
      POSTGRES_PASSWORD: '\${DB_PASSWORD:-secret}'
    volumes: ['sail-pgsql:/var/lib/postgresql/data', './vendor/testing.sql:/docker-entrypoint-initdb.d/10.sql']
    networks: [sail]
    healthcheck: { test: [CMD, pg_isready, -U, '\${DB_USERNAME}'], retries: 3, timeout: 5s }
  selenium:
    image: selenium/standalone-chromium
    volumes: ['/dev/shm:/dev/shm']
`;
  const sail = (more = "", files = {}) =>
    withServices(COMPOSE + more, {
      artisan: "",
      "composer.json": { require: { "laravel/framework": "^12" } },
      ".gitignore": ".env\nvendor\n",
      ".env.example": "APP_NAME=Shop\nDB_CONNECTION=sqlite\n",
      ".env": "DB_DATABASE=shop\nDB_USERNAME=sail\nDB_PASSWORD='pa $s'\nSTRIPE_KEY=private\n",
      "vendor/testing.sql": "create database testing;",
      ...files,
    });

  it("gets its services without the app, and the user approves all that is private", async () => {
    const { specs, sent, asked, said } = await planned(await sail());
    expect(Object.keys(specs)).toEqual(["pgsql", "selenium"]);
    expect(specs.pgsql).toMatchObject({
      env: { POSTGRES_DB: "shop", POSTGRES_USER: "sail", POSTGRES_PASSWORD: "pa $s" },
      health: { test: ["CMD", "pg_isready", "-U", "sail"], timeout: 5000 },
      folders: ["/var/lib/postgresql/data"],
      files: ["/docker-entrypoint-initdb.d/10.sql"],
    });
    expect(textOf(sent.pgsql.files[0])).toBe("create database testing;");
    expect(said).toContain("services passed over: laravel.test (it is built from the project)");
    expect(asked).toEqual([
      "run the image postgres:17 as the service pgsql",
      "run the image selenium/standalone-chromium as the service selenium",
      ...["DB_DATABASE", "DB_USERNAME", "DB_PASSWORD"].map(
        (name) => `give ${name} of your .env to the service pgsql, where the agent can read it`,
      ),
      'send "vendor/testing.sql", which git does not track, into the sandbox',
    ]);
  });

  it("uses the service in place of the built-in Postgres", async () => {
    const plan = await planned(await sail());
    const steps = plan.run.steps.map(({ name }) => name);
    expect(steps.filter((name) => /postgres|databases|composer/.test(name))).toEqual(["composer"]);
    expect([steps.includes("laravel-tests"), plan.environment.env.SANDBOX_REPLACED_LAYERS]).toEqual([true, "postgres"]);
    expect(plan.said).toContain("the built-in postgres is not started");
    expect([plan.sandbox.agent.loopbackHosts, plan.environment.env.PGUSER]).toEqual([["laravel.test"], undefined]);
    expect(plan.environment.env.no_proxy).toMatch(/^pgsql,selenium,laravel\.test,localhost/);
    const envFile = textOf(plan.run.carry.find(({ path }) => path === ".env"));
    expect(envFile).toContain(
      'DB_CONNECTION=pgsql\nDB_HOST=pgsql\nDB_PORT=5432\nDB_DATABASE=shop\nDB_USERNAME=sail\nDB_PASSWORD="pa \\$s"',
    );
    expect(envFile).toMatch(/\n\nAPP_NAME=Shop\n$/);
    expect(JSON.stringify([plan.sandbox, plan.run, envFile])).not.toContain("STRIPE_KEY");
    expect(plan.said).not.toContain("the tests do not get");
  });

  it("reaches Redis at its service, and is told which of the user's settings the tests lack", async () => {
    const more = `
  redis: { image: 'redis:alpine', command: --requirepass pw, ports: ['\${FORWARD_REDIS_PORT:-6379}:6379'] }
  mailpit: { image: axllent/mailpit, ports: ['\${FORWARD_MAILPIT_PORT:-1025}:1025'] }`;
    const plan = await planned(
      await sail(more, {
        ".env": "DB_DATABASE=shop\nFORWARD_DB_PORT=5433\nFORWARD_REDIS_PORT=6380\nFORWARD_MAILPIT_PORT=1026\n",
        ".env.example": "REDIS_HOST=127.0.0.1\n",
      }),
    );
    const envFile = textOf(plan.run.carry.find(({ path }) => path === ".env"));
    expect(envFile.match(/^REDIS_.*/gm).join(" ")).toBe(
      "REDIS_HOST=redis REDIS_PORT=6379 REDIS_PASSWORD=pw REDIS_URL=null",
    );
    expect(plan.said).toContain("the services take FORWARD_MAILPIT_PORT from your .env, which the tests do not get");
  });

  it.each([
    ["has none", "", "null"],
    ["has one with a dollar sign", "command: --requirepass pa$$s", '"pa\\$s"'],
    ["takes it from a variable", "command: sh -c 'redis-server --requirepass $$PW'", "example"],
    ["may take it from a file", "volumes: ['./redis.conf:/etc/redis.conf:ro']", "example"],
  ])("gets the right password where Redis %s", async (_, setting, password) => {
    const files = { ".env": "DB_DATABASE=shop\n", ".env.example": "REDIS_PASSWORD=example\n", "redis.conf": "" };
    const plan = await planned(await sail(`\n  redis:\n    image: redis\n    ${setting}`, files));
    const envFile = textOf(plan.run.carry.find(({ path }) => path === ".env"));
    expect(envFile.match(/^REDIS_PASSWORD=.*/gm)).toEqual([`REDIS_PASSWORD=${password}`]);
  });
});

describe("variables", () => {
  const db = {
    image: "db:${TAG:-1}",
    env_file: "db.env",
    environment: ["A=$A", "B", "C=$C", "D=${D}", "NONE", "KEY=$ANTHROPIC_API_KEY"],
  };

  it("come from `env`, the shell and .env in that order, and never hold a credential", async () => {
    const files = { ".env": "A=file\nB=file\nC=${A}-file\n", "db.env": "A=lost\nE=$C\n" };
    const project = await withServices({ db }, files, { env: { A: "stated" } });
    const { specs, asked, said } = await planned(project, { A: "shell", B: "shell" });
    expect(specs.db.env).toEqual({ A: "stated", B: "shell", C: "stated-file", D: "", E: "stated-file", KEY: "" });
    expect(asked).toEqual([
      "run the image db:1 as the service db",
      "give your $B to the service db, where the agent can read it",
    ]);
    expect(said).toContain("the service db uses variables that are not set, and so are empty: D");
    expect(said).toContain("the service db runs without ANTHROPIC_API_KEY");
  });

  it("lack a credential that an env file has too", async () => {
    const project = await withServices({ db: { image: "db", env_file: ".env" } }, { ".env": "A=1\nKEY=sk-made-up\n" });
    const { specs, said } = await planned(project, { ANTHROPIC_API_KEY: "sk-made-up" });
    expect(specs.db.env).toEqual({ A: "1" });
    expect(said).toContain("the service db runs without KEY");
  });

  it("carry a credential into no key of a service, under another name or inside a longer value", async () => {
    const key = "made-up/longer-key";
    const db = {
      image: "db",
      command: "serve --api-key ${KEY} --port ${PORT}",
      entrypoint: ["start", "$ALIAS"],
      env_file: "db.env",
      environment: ["URL"],
      healthcheck: { test: "check ${ENCODED}" },
      secrets: ["key"],
      configs: ["ini"],
    };
    const compose = {
      services: { db },
      secrets: { key: { environment: "KEY" } },
      configs: { ini: { content: "$INI" } },
    };
    const project = await withServices(stringify(compose), {
      ".gitignore": "*.env",
      ".env": `PORT=1\nKEY=${key}\nURL=https://me:$KEY@host\nENCODED=${encodeURIComponent(key)}\nINI=key=${key}\n`,
      "db.env": `HEADER=Bearer ${key}\n`,
    });
    const { specs, sent, said } = await planned(project, { ANTHROPIC_API_KEY: key, ALIAS: key });
    expect(JSON.stringify([specs, sent.db.files.map(textOf)])).not.toContain("made-up");
    expect(specs.db.command).toEqual(["serve", "--api-key", "--port", "1"]);
    const withheld = /db runs without (.*), as the agent could read a credential/.exec(said)[1].split(", ");
    expect(withheld).toEqual(expect.arrayContaining(["KEY", "INI", "URL", "HEADER"]));
  });

  it("hold no token under another name, nor a short one that .env builds into a value, but do get its dummy", async () => {
    const project = await withServices(
      { db: { image: "db", environment: ["GITHUB_TOKEN", "URL", "OPENAI_API_KEY"] } },
      { ".env": "URL=https://me:${GH_TOKEN}@host\nOPENAI_API_KEY=dummy\n" },
    );
    const shell = { GITHUB_TOKEN: "made-up-long-token", GH_TOKEN: "short", OPENAI_API_KEY: "made-up-long-key" };
    expect((await planned(project, shell)).specs.db.env).toEqual({ OPENAI_API_KEY: "dummy" });
  });

  it("keep a value that only happens to contain a short key", async () => {
    const project = await withServices({ db: { image: "db", environment: { HOST: "http://ollama:11434" } } });
    expect(JSON.stringify(await planned(project, { ANTHROPIC_API_KEY: "ollama" }))).toContain("http://ollama:11434");
  });

  it("take no allowed host away from the proxy by the name of the app", async () => {
    const project = await withServices({ app: { build: ".", hostname: "backend" }, db: { image: "db" } });
    const direct = (await planned(project)).environment.env.NO_PROXY.split(",");
    expect(["app", "backend"].map((name) => direct.includes(name))).toEqual([false, true]);
  });

  it("need approval where a tracked .env passes on the shell's, and the tests are said to lack an untracked one", async () => {
    const compose = { db: { image: "db", command: "serve $PASSED" } };
    const tracked = await withServices(compose, { ".env": "PASSED=$TOKEN" });
    expect((await planned(tracked, { TOKEN: "t" })).asked[1]).toContain("give your $TOKEN to the service db");
    const ignored = await withServices(compose, { ".env": "PASSED=1", ".gitignore": ".env" });
    expect((await planned(ignored)).said).toContain("take PASSED from your .env, which the tests do not get");
  });

  it("come from the example in a fresh clone, and values stay as they were typed", async () => {
    const compose =
      "\ufeffservices:\r\n  db:\r\n    image: db\r\n    env_file: .env\r\n    environment: { PIN: 007, ON: true, A: }\r\n";
    const { specs } = await planned(await withServices(compose, { ".env.example": "\ufeffA=1\r\n" }));
    expect(specs.db.env).toEqual({ PIN: "007", ON: "true", A: "1" });
  });
});

describe("which services run", () => {
  const compose = {
    app: { build: "." },
    web: { image: "nginx", depends_on: ["app"] },
    worker: { image: "node", volumes: ["${PWD}:/app"] },
    search: { image: "search", depends_on: { db: { condition: "service_healthy" }, gone: { required: false } } },
    db: { image: "db" },
    admin: { image: "admin", profiles: ["tools"] },
  };
  const chosen = async (services, env = {}) => {
    const project = await withServices(compose, {}, { services: { from: "compose.yaml", ...services } });
    return Object.keys((await planned(project, env)).specs);
  };

  it("are those that Compose would start, but for the app and what needs it", async () => {
    expect(await chosen({})).toEqual(["db", "search"]);
    expect(await chosen({}, { COMPOSE_PROFILES: "x, tools" })).toEqual(["db", "search", "admin"]);
    expect(await chosen({ profiles: "*" })).toEqual(["db", "search", "admin"]);
  });

  it("are those named, with what they depend on", async () => {
    expect(await chosen({ only: ["search", "admin", "web"] })).toEqual(["web", "db", "search", "admin"]);
    expect(await chosen({ only: [], add: { app: { image: "app" }, own: { image: "own" } } })).toEqual(["app", "own"]);
    expect(await refusalOf(chosen({ only: "app" }))).toContain(
      "app cannot run in a sandbox, as it is built from the project",
    );
    expect(await refusalOf(chosen({ only: "bd" }))).toContain("there is no service bd\nThere are: app, web");
  });
});

it("passes over a second container of the app's image and one that mounts a package, unless it is named", async () => {
  const compose = {
    web: { build: ".", image: "myapp" },
    tool: { build: ".", image: "${NONE:?}" },
    worker: { image: "myapp:latest" },
    frontend: { image: "node:22", volumes: ["./frontend:/app"] },
    db: { image: "db", volumes: ["./init:/init"] },
  };
  const files = { "frontend/package.json": {}, "init/1.sql": "" };
  const { specs, said } = await planned(await withServices(compose, files));
  expect(Object.keys(specs)).toEqual(["db"]);
  expect(said).toContain(
    "worker (it has the image that web builds), frontend (it mounts the project's code in frontend)",
  );
  const named = await withServices(compose, files, { services: { from: "compose.yaml", only: "frontend" } });
  expect(Object.keys((await planned(named)).specs)).toEqual(["frontend"]);
});

it("merges files, anchors, includes and `extends` as Compose does, and puts `add` over them", async () => {
  const project = await withServices(
    `
include: [more/cache.yaml]
x-shared: &shared { environment: { A: shared, B: shared }, ports: [1:1] }
services:
  db:
    <<: *shared
    extends: { file: more/base.yaml, service: base }
    command: first
    volumes: [/srv/data:/data]
`,
    {
      "more/base.yaml":
        "services: { base: { image: db, environment: [A=base, C=base], env_file: base.env, user: db } }",
      "more/base.env": "D=beside-base",
      "more/cache.yaml": "services: { cache: { image: cache, ports: [2:2], volumes: ['./base.env:/conf'] } }",
      "override.yaml":
        "services:\n  db: { command: second word, ports: [3:3], user: !reset null }\n  cache:\n    ports: !override [4:4]\n",
    },
    { services: { from: ["compose.yaml", "override.yaml"], add: { db: { volumes: [], environment: { B: 1.5 } } } } },
  );
  const { specs, sent } = await planned(project);
  expect(specs.db).toMatchObject({
    image: "db",
    command: ["second", "word"],
    ports: [1, 3],
    user: undefined,
    folders: [],
  });
  expect(specs.db.env).toEqual({ A: "shared", B: "1.5", C: "base", D: "beside-base" });
  expect([specs.cache.ports, textOf(sent.cache.files[0])]).toEqual([[4], "D=beside-base"]);
});

it("reads every form of a port and of a name, and leaves neither to a built-in database", async () => {
  const ports = ["127.0.0.1:81:80", "[::1]:82:80/tcp", "53:53/udp", "90-91:70-71", 60, { target: 50, published: 6380 }];
  const project = await withServices(
    {
      one: {
        image: "one",
        ports,
        expose: [40],
        container_name: "first",
        networks: { n: { aliases: ["cache", "proxy"] } },
      },
      two: { image: "two", ports: [60], links: ["one:linked"], hostname: "second" },
    },
    { ".env.example": "REDIS_URL=redis://cache:6380" },
  );
  const { specs, sent, environment } = await planned(project);
  expect(sent.one.forwards.map(({ published, target }) => `${published}:${target}`).join()).toBe(
    "81:80,82:80,90:70,91:71,6380:50,60:60",
  );
  expect(specs.one).toMatchObject({ ports: [80, 70, 71, 60, 50, 40], hosts: ["one", "first", "cache", "linked"] });
  expect([sent.two.forwards, sent.two.dependsOn, specs.two.hostname]).toEqual([
    [],
    { one: "service_started" },
    "second",
  ]);
  expect(JSON.parse(environment.env.SANDBOX_DATABASES)).toMatchObject([{ layer: "redis", ports: [], hosts: [] }]);
});

it("sends a folder's files, secrets and configs, and never the data that git ignores", async () => {
  const db = {
    image: "db",
    volumes: ["./init:/init:ro", "./data:/data", "./new:/new", "/anonymous"],
    secrets: ["key"],
    configs: [{ source: "ini", target: "/etc/db.ini" }],
  };
  const project = await withServices(
    stringify({ services: { db }, secrets: { key: { file: "key.txt" } }, configs: { ini: { content: "a=${A:-1}" } } }),
    {
      "init/deep/a.sh": "#!/bin/sh",
      "init/x.log": "",
      "data/.gitkeep": "",
      "data/rows.log": "",
      "key.txt": "k",
      ".gitignore": "*.log",
    },
  );
  const { specs, sent } = await planned(project);
  expect(specs.db).toMatchObject({
    folders: ["/new", "/data", "/anonymous"],
    files: ["/init", "/etc/db.ini", "/run/secrets/key"],
  });
  expect(sent.db.files.map((file) => [file.path, textOf(file), file.executable])).toEqual([
    ["0/deep/a.sh", "#!/bin/sh", true],
    ["1", "a=1", false],
    ["2", "k", false],
  ]);
  project.write({ "key.txt": "other" });
  expect((await planned(project)).specs.db.filesHash).not.toBe(specs.db.filesHash);
});

it.each([
  [{ privileged: true }, "compose.yaml: services.db.privileged: a service may not be privileged\nLeave db out"],
  [{ network_mode: "host" }, "services.db.network_mode: a service may not use the host's network"],
  [{ pid: "host" }, "services.db.pid: a service may not see the processes of the host"],
  [{ devices: ["/dev/kvm"] }, "services.db.devices: a service may not have the host's devices"],
  [
    { volumes: ["/var/run/docker.sock:/s"] },
    "services.db.volumes: a service may not have the socket /var/run/docker.sock",
  ],
  [{ volumes: ["~/.aws:/a:ro"] }, "may not have the host path ~/.aws"],
  [{ volumes: ["C:\\data:/a"] }, "may not have the host path C:\\data"],
  [{ volumes: [{ type: "bind", source: "../home", target: "/a" }] }, "may not have the host path ../home"],
  [{ volumes: ["./out:/a"] }, '"out" leads outside the repository'],
  [{ volumes: ["./.git:/a"] }, "leads into a git directory"],
  [{ volumes: ["./none.sql:/init/1.sql"] }, "services.db.volumes: none.sql does not exist"],
  [{ volumes: ["./TODO.md:/.sandbox/tools/perl"] }, 'nothing can be mounted at "/.sandbox/tools/perl"'],
  [{ env_file: "../home/.gitconfig" }, "leads outside the repository"],
  [{ env_file: "none.env" }, "services.db.env_file: none.env does not exist"],
  [{ ports: ["http:80"] }, 'services.db.ports: expected a port, or a range of up to 200, and got "http"'],
  [{ ports: ["7:80"] }, "the services db and other both publish port 7"],
  [{ image: "${NONE}" }, "services.db.image: expected the name of an image"],
  [{ image: null }, "services.db: a service needs an `image`"],
  [{ depends_on: ["none"] }, "services.db.depends_on: there is no service none"],
  [{ depends_on: ["db"] }, "these services wait for each other: db → db"],
  [{ extends: "db" }, "services.db.extends: these refer to each other in a circle"],
  [{ healthcheck: { interval: 5 } }, "services.db.healthcheck: interval: expected a time with its unit"],
])("refuses %j by name", async (keys, message) => {
  const project = await withServices({ db: { image: "db", ...keys }, other: { image: "other", ports: ["7:7"] } });
  link(project, "out", project.home);
  expect(await refusalOf(load(project))).toContain(message);
});

it("names the keys that have no effect, and refuses to write a Compose project without the services", async () => {
  const project = await withServices({
    db: { image: "db", privileged: false, cap_add: ["SYS_ADMIN"], enviroment: {}, restart: "always" },
  });
  expect((await planned(project)).said).toContain("the service db runs without its cap_add, enviroment");
  expect(await refusalOf(load(project, {}, { mode: "export" }))).toContain("cannot run `services`");
});

it("says which services would have shared a volume", async () => {
  const volumes = ["certs:/certs", "/anonymous"];
  const project = await withServices({ a: { image: "a", volumes }, b: { image: "b", volumes } });
  expect((await planned(project)).said.match(/.*share.*/g)).toEqual([
    "the services a, b do not share the volume certs here: each gets one of its own",
  ]);
});

it("init and up propose the services that can run, and nothing runs until the user asks", async () => {
  const services = {
    app: { build: "." },
    mongo: { image: "mongo:7" },
    agent: { image: "agent", privileged: true },
    mssql: { image: "${UNSET}:latest" },
  };
  const project = await projectWith({ ...TASKS, "docker-compose.yml": stringify({ services }) });
  const proposal = "services: {from: docker-compose.yml, only: [mongo]}";
  const before = await planned(project);
  expect([before.specs, before.asked]).toEqual([{}, []]);
  expect(before.said).toContain(`to run mongo as Compose does, add to sandbox.yaml: ${proposal}`);

  await init({ cwd: project.path }, {});
  project.write({ "sandbox.yaml": project.read("sandbox.yaml").replace(`# ${proposal}`, proposal) });
  const after = await planned(project);
  expect(Object.keys(after.specs)).toEqual(["mongo"]);
  expect(after.said).not.toMatch(/not taken|add to sandbox.yaml: services/);

  project.write({ "sandbox.yaml": "services: {}" });
  expect((await planned(project)).said).not.toContain("services");
});

it("makes a missing data folder, even one whose name starts with a dot", async () => {
  const project = await withServices({ db: { image: "db", volumes: ["./ollama:/root/.ollama"] } });
  expect(JSON.stringify((await planned(project)).specs.db)).toContain("/root/.ollama");
});

it("warns of a folder that a service would only read, and that yields no file", async () => {
  const long = { type: "bind", source: "./long", target: "/long", read_only: true };
  const volumes = ["./seeds:/docker-entrypoint-initdb.d", "./cnof:/conf:z,ro", long, "./data:/data", "./full:/full:ro"];
  const files = { ".gitignore": "seeds", "seeds/1.sql": "", "full/a": "" };
  const { said } = await planned(await withServices({ db: { image: "db", volumes } }, files));
  expect(said.match(/(?<=db gets an empty folder for )\w+/g)).toEqual(["cnof", "long", "seeds"]);
});

it.each([
  [[".devcontainer/docker-compose.yml"], ".devcontainer/docker-compose.yml"],
  [["infra/docker-compose.yml"], "infra/docker-compose.yml"],
  [[".devcontainer/compose.yaml", "docker-compose.services.yml"], "docker-compose.services.yml"],
  [["docker-compose.prod.yml", "examples/compose.yaml"], undefined],
])("of %j, up proposes %s", async (paths, proposed) => {
  const files = Object.fromEntries(paths.map((path) => [path, "services: { mongo: { image: mongo } }"]));
  const { said } = await planned(await projectWith({ ...TASKS, ...files }));
  expect(/services: \{from: (.*)\}/.exec(said)?.[1]).toBe(proposed);
});
