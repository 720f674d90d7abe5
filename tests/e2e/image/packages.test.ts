import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { assetPath } from "../../../src/assets.js";
import { createAuthority } from "../../../src/controller/demo/certificates.js";
import { Box } from "./box.js";

let box: Box;
beforeAll(async () => {
  box = await Box.start({ packages: ["default-jre-headless", "php-laravel-framework", "php-mockery", "phpunit"] });
  await box.container.copyDirectoriesToContainer([{ source: assetPath("tests/fixtures/laravel"), target: "/srv/app" }]);
  await box.settle("postgres");
});
afterAll(() => box?.remove());

test("a JVM trusts the sandbox's CAs through the store that setup writes", async () => {
  const authority = await createAuthority("ours");
  const url = await box.serveTls(await authority.issue(["localhost"]));
  await box.write({
    "/tmp/Get.java": `class Get { public static void main(String[] args) throws Exception {
      java.net.URI.create(args[0]).toURL().openStream().transferTo(System.out); } }`,
  });
  const store = "-Djavax.net.ssl.trustStore=/home/agent/.local/share/sandbox/truststore.jks";
  const get = () => box.attempt(`java ${store} /tmp/Get.java ${url}`);

  await box.settle("java-trust");
  expect((await get()).output).toContain("PKIX path building failed");
  await box.writeAsRoot("/etc/sandbox/ca.pem", authority.pem);
  await box.settle("java-trust");
  expect((await get()).output).toBe("hello");
});

describe("a Laravel app", () => {
  const TESTING = '<env name="APP_ENV" value="testing"/>';

  /** Sets the app up with these PHPUnit settings, and returns the warnings. */
  async function setUp(settings: string, files = {}, env = {}) {
    await box.reset({ "phpunit.xml": `<phpunit><php>${settings}</php></phpunit>`, ...files });
    await box.sh("cp -r /srv/app/. .; rm -f ~/.local/share/sandbox/databases");
    const steps = "/opt/sandbox/steps/{laravel-env,laravel-tests,databases}";
    const output = await box.sh(`for step in ${steps}; do $step check || $step run; done`, env);
    return output.split("\n").filter((line) => line.startsWith("warning: "));
  }

  /** Whether a row in the app's database outlives the tests, which must pass. */
  async function survivesTests(env = {}) {
    await box.sh(`php artisan migrate:fresh; psql -c "insert into notes values ('precious')"`);
    expect(await box.sh("phpunit --bootstrap bootstrap/app.php tests", env)).toMatch(
      /OK.*1 test|OK.*Tests: 1, Assertions: 1/s,
    );
    return (await box.sh("psql -Atc 'select body from notes'")) === "precious";
  }

  test("gets a .env with its own settings, a key, and Postgres in place of MySQL", async () => {
    expect(await setUp(TESTING)).toEqual([expect.stringContaining("asks for mysql")]);
    expect(await box.sh("cat .env")).toContain('APP_NAME="Note book"');
    expect(await box.needs("laravel-env")).toBe(false);
    expect(await box.needs("laravel-tests")).toBe(false);
  });

  test.each([
    ["name no database", TESTING],
    ["name one only in a comment", `${TESTING}<!-- <env name="DB_DATABASE" value=":memory:"/> -->`],
    ["name one that does not exist yet", `${TESTING}<env name="DB_DATABASE" value="testing"/>`],
  ])("keeps its data through tests that %s", async (_, settings) => {
    await setUp(settings);
    expect(await survivesTests()).toBe(true);
  });

  test.each([
    ["PHPUnit does not set APP_ENV", "", {}],
    ["the user exports APP_ENV", TESTING, { APP_ENV: "local" }],
    ["the user exports DB_DATABASE", TESTING, { DB_DATABASE: "app" }],
  ])("is warned, rightly, that its data is wiped where %s", async (_, settings, env) => {
    expect(await setUp(settings, {}, env)).toContainEqual(expect.stringContaining("may wipe"));
    expect(await survivesTests(env)).toBe(false);
  });

  test.each([
    ["pgsql", "postgres"],
    ["mysql", "mariadb redis"],
  ])(
    "is warned where its tests share the database of a %s service, which has no app_test",
    async (connection, layers) => {
      const [files, env] = [
        { ".env": `DB_CONNECTION=${connection}\nDB_DATABASE=shop` },
        { SANDBOX_REPLACED_LAYERS: layers },
      ];
      expect(await setUp(TESTING, files, env)).toEqual([expect.stringMatching(/may wipe.*the service creates/)]);
      expect(await box.sh("ls -a")).not.toContain(".env.testing");
      expect(await setUp(`${TESTING}<env name="DB_DATABASE" value="testing"/>`, files, env)).toEqual([]);
    },
  );

  test("gives each of ten workers, told apart as ParaTest does it, a database of its own", async () => {
    await setUp(TESTING);
    await box.sh(`php artisan migrate:fresh; psql -c "insert into notes values ('precious')"`);
    const worker = "env LARAVEL_PARALLEL_TESTING=1 TEST_TOKEN=% phpunit --bootstrap bootstrap/app.php tests";
    await box.sh(`seq 10 | xargs -P 10 -I % ${worker}`);
    expect(await box.sh("psql -Atc \"select count(*) from pg_database where datname like 'app_test_test_%'\"")).toBe(
      "10",
    );
    expect(await box.sh("psql -Atc 'select body from notes'")).toBe("precious");
  });

  test("is warned at every start where phpunit.xml forces SQLite, unless the app itself uses SQLite", async () => {
    const sqlite = '<env name="DB_CONNECTION" value="sqlite"/><env name="DB_DATABASE" value=":memory:"/>';
    expect(await setUp(TESTING + sqlite)).toContainEqual(expect.stringContaining("forces SQLite"));
    expect(await box.needs("laravel-tests")).toBe(true);
    await box.write({ ".env.example": "DB_CONNECTION=sqlite\n" });
    expect(await box.needs("laravel-tests")).toBe(false);
  });

  test("keeps the .env files that it came with, and gets the databases that they name", async () => {
    const files = {
      ".env": 'DB_CONNECTION=pgsql\r\nDB_DATABASE="my-shop" # ours',
      ".env.testing": "DB_CONNECTION=pgsql\nDB_DATABASE=my-shop-tests",
    };
    expect(await setUp(TESTING, files)).toEqual([]);
    for (const [name, text] of Object.entries(files)) expect(await box.sh(`cat ${name}`)).toBe(text);
    expect(await box.sh("psql -Atc \"select count(*) from pg_database where datname like 'my-shop%'\"")).toBe("2");
  });

  test("is not taken for one by its .env.example alone", async () => {
    await box.reset({ "composer.json": { require: { "symfony/console": "*" } }, ".env.example": "APP_KEY=" });
    expect(await box.needs("laravel-env")).toBe(false);
  });
});
