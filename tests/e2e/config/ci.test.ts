import { expect, test } from "vitest";
import { projectWith } from "../../integration/config/planning.js";

const WORKFLOW = `
on: [pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    services:
      db:
        image: mysql:8.4
        ports: ["3307:3306"]
        env: { MYSQL_ROOT_PASSWORD: top, MYSQL_USER: shop, MYSQL_PASSWORD: "it's \\\\'; --", MYSQL_DATABASE: shop-test }
      pg:
        image: postgres:16
        ports: ["5433:5432"]
        env: { POSTGRES_PASSWORD: secret, POSTGRES_DB: ledger }
    env:
      DATABASE_URL: postgres://postgres:secret@pg:5433/ledger
      SHOP_PASSWORD: "it's \\\\'; --"
    steps:
      - run: cp .env.example .env
      - run: psql "$DATABASE_URL" -f missing.sql
      - run: npm run build
      - run: npm run migrate
      - run: npm run lint
      - run: npm test
`;

const TESTS = `#!/bin/bash
set -eux
cmp source.txt dist/built.txt
node -e 'net.createServer().listen(3000, "localhost", () => net.connect(3000, "localhost", () => process.exit()))'
grep -x COLOUR=blue .env
psql "$DATABASE_URL" -c 'select * from entries'
mariadb -h db -P 3307 -u shop -p"$SHOP_PASSWORD" shop-test -e 'create or replace table t (a int)'
mariadb -h 127.0.0.1 -u root -ptop -e 'select 1'
mariadb -h 127.0.0.1 -u root -e 'select 1'
if mariadb -h db -u shop -pwrong -e 'select 1'; then exit 1; fi
[[ $(redis-cli -h cache -p 6380 -a hush ping) == PONG && $(redis-cli ping) == NOAUTH* ]]
`;

test("with no settings but the agent, the tests get the build, variables, .env and databases that CI gives them", async () => {
  const project = await projectWith({
    "TODO.md": "- [ ] Change the source\n",
    "sandbox.yaml": "agent: { command: ./agent.sh }\nresources: { memory: 1500m }\n",
    "agent.sh": '#!/bin/bash\ncat >/dev/null\necho new >source.txt\necho "<promise>DONE</promise>"\n',
    ".github/workflows/ci.yml": WORKFLOW,
    "compose.yaml":
      "services:\n  cache: { image: redis, ports: ['6380:6379'], command: redis-server --requirepass hush }",
    ".env.example": "COLOUR=blue\n",
    ".gitignore": "dist\n",
    "source.txt": "old\n",
    "test.sh": TESTS,
    "package.json": {
      scripts: {
        build: "mkdir -p dist && cp source.txt dist/built.txt",
        migrate: `psql "$DATABASE_URL" -c 'create table if not exists entries (a int)'`,
        lint: "false",
        test: "./test.sh",
      },
    },
  });
  const { code, output } = await project.sandbox(["up", "--on-red", "stop"]);
  expect(code, output).toBe(0);
  expect(output).toContain("node-24 + mariadb + postgres + redis");
  expect(output).toMatch(/detected setup command failed: psql.*No such file/);
  expect(output).toMatch(/npm run lint.*dropped|dropped.*npm run lint/i);
  expect(await project.git("diff", "--name-only", "main", "sandbox/main", "--", ":!TODO.md")).toBe("source.txt");
}, 900_000);
