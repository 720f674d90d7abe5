import { unescape as unescapeUrl } from "node:querystring";
import { PROXY_HOST } from "../../egress/access-log.js";
import type { Project, Variables } from "./files.js";
import type { Service } from "./job.js";

/** One way in which the project expects to reach a server. The layer's setup steps read these as JSON. */
export type Database = {
  layer: "postgres" | "mariadb" | "redis";
  user: string;
  password: string;
  name: string;
  ports: number[];
  hosts: string[];
};
type Layer = Database["layer"];

const LAYERS: [Layer, RegExp][] = [
  ["postgres", /^(postgres(ql)?|pgsql|pg|postgis|pgvector|timescaledb(-ha)?)$/],
  ["mariadb", /^(mysql2?|mysql-server|mariadb|percona(-server)?)$/],
  ["redis", /^(redis(-stack(-server)?)?|valkey)$/],
];
export const USUAL_PORTS = { postgres: 5432, mariadb: 3306, redis: 6379 };
const NAME = /^(\w[\w.$-]{0,62})?$/;
/** Without a dot, a name cannot stand for a host on the allowlist. */
const LOCAL_NAME = /^[a-z][\w-]{0,62}$/i;

export function layerOf(word: string): Layer | undefined {
  return LAYERS.find(([, pattern]) => pattern.test(word.toLowerCase()))?.[0];
}

export function imageName({ image }: Pick<Service, "image">): string {
  return image
    .replace(/(@.*|\$\{.*)/, "")
    .replace(/:[^/]*$/, "")
    .replace(/.*\//, "");
}

/** The logins that a database's image would make from its variables. */
export function ofService(service: Service): Database[] {
  const { env, hosts, ports, command } = service;
  const layer = layerOf(imageName(service));
  const setting = (suffix: string) => pick(env, `(POSTGRES|POSTGRESQL|MYSQL|MARIADB)_(${suffix})`);
  if (!layer) return [];
  if (layer === "redis") {
    const password = /--requirepass[ =]["']?(?!null\b|--)([^\s"']+)/.exec(`${command} ${env.REDIS_ARGS}`)?.[1] ?? "";
    const isBitnami = service.image.includes("bitnami");
    return [{ layer, user: "", password: (isBitnami && env.REDIS_PASSWORD) || password, name: "", ports, hosts }];
  }
  const [user, password, name] = [setting("USER|USERNAME"), setting("PASSWORD"), setting("DB|DATABASE")];
  if (layer === "postgres") return [{ layer, user: user || "postgres", password, name: name || user, ports, hosts }];
  const root: Database = { layer, user: "root", password: setting("ROOT_PASSWORD"), name, ports, hosts };
  return user ? [{ ...root, user, password }, root] : [root];
}

/** The logins that an app's variables describe, as a URL or one by one. `served` are the servers known so far. */
export function ofVariables(env: Variables, served: Layer[]): Database[] {
  const fromUrls = Object.values(env).flatMap((value) => ofUrl(value ?? ""));
  const isUsed = (layer: Layer, host: string) => served.includes(layer) || isLocal(pick(env, host));
  const named = layerOf(pick(env, "(DB|DATABASE)_(CONNECTION|DIALECT|CLIENT|DRIVER|TYPE|ADAPTER|ENGINE)"));
  const byPort = LAYERS.find(([layer]) => USUAL_PORTS[layer] === Number(pick(env, "(DB|DATABASE)_PORT")))?.[0];
  // Laravel names its connection, which may be SQLite, and has a Redis host whether or not anything uses it.
  const isLaravels = pick(env, "DB_CONNECTION") !== "";
  const main = named ?? (isLaravels ? undefined : (byPort ?? served.find((layer) => layer !== "redis")));
  const namesRedis = Object.entries(env).some(
    ([name, value]) => /_(DRIVER|STORE|CONNECTION)$/.test(name) && value === "redis",
  );
  const usesRedis = namesRedis || (isLaravels ? served.includes("redis") : isUsed("redis", "REDIS_HOST"));

  const groups = [
    main && ofGroup(env, main, "DB|DATABASE"),
    isUsed("postgres", "(POSTGRES_|PG_?)HOST") && ofGroup(env, "postgres", "POSTGRES|PG"),
    isUsed("mariadb", "(MYSQL|MARIADB)_HOST") && ofGroup(env, "mariadb", "MYSQL|MARIADB"),
    usesRedis && ofGroup(env, "redis", "REDIS"),
  ].flatMap((group) => group || []);
  const saysSomething = ({ layer, user, password, name, ports, hosts }: Database) =>
    layer === named || (layer === "redis" && namesRedis) || [user, password, name, ...ports, ...hosts].some(Boolean);
  return [...fromUrls, ...groups.filter(saysSomething)];
}

/** The login in the variables with one prefix, such as DB_USER and DB_PASSWORD. */
function ofGroup(env: Variables, layer: Layer, prefix: string): Database {
  const setting = (suffix: string) => pick(env, `(TEST_)?(${prefix})_?(${suffix})`);
  return {
    layer,
    user: layer === "redis" ? "" : setting("USER|USERNAME"),
    password: setting("PASSWORD|PASS"),
    name: layer === "redis" ? "" : setting("DATABASE|DB|NAME"),
    ports: [Number(setting("PORT"))],
    hosts: [setting("HOST|HOSTNAME")],
  };
}

function ofUrl(text: string): Database[] {
  const url = URL.parse(text);
  const layer = url && layerOf(url.protocol.replace(/(\+\w+)?:$/, ""));
  if (!url || !layer || !isLocal(url.hostname)) return [];
  const [user = "", password = "", name = ""] = [url.username, url.password, url.pathname.slice(1)].map((part) =>
    unescapeUrl(part),
  );
  return [
    { layer, user, password, name: layer === "redis" ? "" : name, ports: [Number(url.port)], hosts: [url.hostname] },
  ];
}

function isLocal(host: string): boolean {
  return LOCAL_NAME.test(host) || /^(127\.0\.0\.1|0\.0\.0\.0)$/.test(host);
}

function pick(env: Variables, pattern: string): string {
  const wanted = new RegExp(`^(${pattern})$`);
  return Object.entries(env).find(([name, value]) => wanted.test(name) && value && value !== "null")?.[1] ?? "";
}

/** Keeps what the sandbox can provide. Where two sources differ on a password or claim one port, the first wins. */
export function settle({ skipped }: Project, found: Database[]): Database[] {
  const settled: Database[] = [];
  for (const given of found) {
    const { layer, user, name } = given;
    const isPlain = NAME.test(user) && NAME.test(name) && /^[^\p{C}]{0,200}$/u.test(given.password);
    if (!isPlain) skipped.add(`a ${layer} login with unusual characters`);
    const login = isPlain ? given : { ...given, user: "", password: "", name: "" };
    const earlier = settled.find((other) => other.layer === layer && (layer === "redis" || other.user === user));
    const isFree = (port: number) =>
      !Object.values(USUAL_PORTS).includes(port) && !settled.some(({ ports }) => ports.includes(port));
    const ports = given.ports.filter(
      (port) => Number.isInteger(port) && port >= 1024 && port <= 65_535 && isFree(port),
    );
    const hosts = given.hosts.filter(
      (host) => LOCAL_NAME.test(host) && !["localhost", PROXY_HOST].includes(host.toLowerCase()),
    );
    const password = layer === "redis" ? (earlier?.password ?? login.password) : earlier?.password || login.password;
    const isEmpty = !login.user && !login.name && ports.length + hosts.length === 0;
    if (isEmpty && settled.some((other) => other.layer === layer)) continue;
    settled.push({ ...login, password, ports: [...new Set(ports)], hosts });
  }
  return [...new Map(settled.map((database) => [JSON.stringify(database), database])).values()].slice(0, 30);
}

/** Such as "mariadb (user app, database shop, port 3307, host db)". */
export function describeDatabases(databases: Database[]): string[] {
  return [...new Set(databases.map(({ layer }) => layer))].map((layer) => {
    const own = databases.filter((database) => database.layer === layer);
    const parts = Object.entries({
      user: own.map(({ user }) => user),
      database: own.map(({ name }) => name),
      port: own.flatMap(({ ports }) => ports),
      host: own.flatMap(({ hosts }) => hosts),
    }).flatMap(([noun, values]) => {
      const distinct = [...new Set<string | number>(values)].filter(Boolean);
      return distinct.length > 0 ? `${noun} ${distinct.join(" and ")}` : [];
    });
    return parts.length > 0 ? `${layer} (${parts.join(", ")})` : layer;
  });
}
