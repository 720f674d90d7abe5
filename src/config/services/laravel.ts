import { createHash } from "node:crypto";
import type { Repository } from "../../git/repository.js";
import type { SentFile } from "../../wire/spec.js";
import { ofService, USUAL_PORTS } from "../detect/databases.js";
import { firstFile } from "../project-files.js";
import type { ProjectService } from "./index.js";

/**
 * The .env of a Laravel project whose database is a service: its example, with a key and the logins of that service and
 * of a Redis service. The layer's own step would write the login of the built-in server. `settled` names the variables
 * of the user's own .env that the tests then do not need.
 */
export async function laravelEnvFile(
  repository: Repository,
  services: ProjectService[],
): Promise<{ file: SentFile; settled: string[] } | undefined> {
  const logins = services.flatMap((service) =>
    ofService({ ...service, command: service.command?.join(" ") ?? "" }).map((login) => ({
      ...login,
      hasFiles: service.files.length > 0,
    })),
  );
  const login = logins.find(({ layer }) => layer !== "redis");
  const redis = logins.find(({ layer }) => layer === "redis");
  if (!login) return undefined;
  const example = (await firstFile(repository, [".env.example"]))?.text ?? "";
  const isMariaDb = /^DB_CONNECTION=["']?mariadb/m.test(example);
  const settings = {
    APP_ENV: "local",
    // It is the same at each `up`, since the service keeps what was encrypted with it.
    APP_KEY: `base64:${createHash("sha256").update(`APP_KEY ${repository.id}`).digest("base64")}`,
    DB_CONNECTION: login.layer === "postgres" ? "pgsql" : isMariaDb ? "mariadb" : "mysql",
    DB_HOST: login.hosts[0] ?? "",
    DB_PORT: `${login.ports[0] ?? USUAL_PORTS[login.layer]}`,
    DB_DATABASE: login.name,
    DB_USERNAME: login.user,
    DB_PASSWORD: login.password,
    // A URL would beat all the others.
    DB_URL: "null",
    DATABASE_URL: "null",
    ...(redis && {
      REDIS_HOST: redis.hosts[0] ?? "",
      REDIS_PORT: `${redis.ports[0] ?? USUAL_PORTS.redis}`,
      // One that the service takes from a file or its own variables is not known here, and the example's stays.
      ...(!redis.password.startsWith("$") &&
        (redis.password || !redis.hasFiles) && { REDIS_PASSWORD: redis.password || "null" }),
      REDIS_URL: "null",
    }),
  };
  const quote = (value: string) => (/^[\w:+/=.-]*$/.test(value) ? value : `"${value.replace(/["\\$]/g, "\\$&")}"`);
  const own = Object.entries(settings).map(([name, value]) => `${name}=${quote(value)}\n`);
  const replaced = new RegExp(`^[ \\t]*(export[ \\t]+)?(${Object.keys(settings).join("|")})[ \\t]*=.*\\r?\\n?`, "gm");
  const base64 = Buffer.from(`${own.join("")}\n${example.replace(replaced, "")}`).toString("base64");
  // Sail publishes a port under a name such as FORWARD_DB_PORT, and these settings use no published port.
  const settled = Object.keys(settings).flatMap((name) => [name, `FORWARD_${name}`]);
  return { file: { path: ".env", base64, executable: false }, settled };
}
