import { afterAll, beforeAll, expect, test } from "vitest";
import { engine } from "../../support/docker.js";
import { Box } from "./box.js";

let box: Box;
beforeAll(async () => {
  box = await Box.start({ layers: ["mariadb", "php-imap"] });
});
afterAll(() => box?.remove());

const sql = (QUERY: string) => box.sh('mariadb -BN app -e "$QUERY"', { QUERY });

/** Knows just enough of IMAP to show one mailbox with three messages. */
const MAIL_SERVER = `require("net").createServer((socket) => {
  socket.write("* PREAUTH [CAPABILITY IMAP4rev1] ready\\r\\n");
  require("readline").createInterface(socket).on("line", (line) => {
    if (/ SELECT /i.test(line)) socket.write("* 3 EXISTS\\r\\n");
    socket.write(line.split(" ")[0] + " OK done\\r\\n");
  });
}).listen(0, "127.0.0.1", function () { console.log(this.address().port) })`;

test("a project that needs ext-imap installs, and copies a mailbox's count into MariaDB", async () => {
  await box.reset({
    "composer.json": { require: { "ext-imap": "*" }, repositories: [{ "packagist.org": false }] },
    "count.php": `<?php
      $count = imap_num_msg(imap_open('{127.0.0.1:' . $argv[1] . '/notls/norsh}INBOX', 'me', 'made-up'));
      foreach (['127.0.0.1', 'localhost'] as $host) {
        $database = new PDO("mysql:host=$host;dbname=app", 'root', '');
        $database->exec("create table if not exists counts (count int); insert into counts values ($count)");
      }`,
  });
  for (const step of ["mariadb", "mariadb-databases", "composer"]) await box.settle(step);
  await box.sh('php count.php "$(head -n 1 <(node -e "$MAIL_SERVER" 2>&1 </dev/null))"', { MAIL_SERVER });
  expect(await sql("select sum(count), @@character_set_database from counts")).toBe("6\tutf8mb4");
});

test("the extension's build removes its own tools, and leaves the compiler that native addons need", async () => {
  expect((await box.attempt("type -P gcc phpize")).stdout.trim()).toBe("/usr/bin/gcc");
});

test("MariaDB comes back with its data after the container is killed", async () => {
  const container = engine.docker.getContainer(box.container.getId());
  await container.kill();
  await container.wait();
  await container.start();
  await box.settle("mariadb");
  expect(await sql("select count(*) from counts")).toBe("2");
});

test("a Laravel project that asks for MySQL gets MariaDB, and a database for its tests", async () => {
  await box.reset({
    artisan: "",
    "composer.json": { require: { "laravel/framework": "*" } },
    ".env.example": "DB_CONNECTION=mysql\nDB_HOST=mysql\n",
    "phpunit.xml": '<phpunit><php><env name="DB_DATABASE" value="shop-tests"/></php></phpunit>',
  });
  for (const step of ["laravel-env", "laravel-tests", "mariadb-databases"]) {
    expect(await box.settle(step)).not.toContain("warning: ");
  }
  expect(await box.sh("cat .env")).toContain("DB_CONNECTION=mysql\nDB_PORT=3306\nDB_HOST=127.0.0.1\n");
  expect(await sql("show databases like 'shop%'")).toBe("shop-tests");
});

test("a MariaDB that cannot start shows why, and a reset mends it", async () => {
  await box.sh("mariadb-admin shutdown; echo nonsense >/data/mariadb/ibdata1");
  expect(await box.run("mariadb")).toMatchObject({
    code: 1,
    output: expect.stringMatching(/\[ERROR\] InnoDB.*reset/s),
  });
  await box.sh("/opt/sandbox/steps/mariadb reset");
  expect(await sql("show tables")).toBe("");
});
