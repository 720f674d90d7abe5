import { expect, test } from "vitest";
import { explain } from "../../../src/base/errors.js";
import { chooseEngine } from "../../../src/config/engine.js";
import { parseSettings } from "../../../src/config/parse.js";
import { settingsSchema } from "../../../src/config/schema.js";
import { parseOptions } from "../../../src/controller/api/library/options.js";
import { homeWith } from "./home.js";

const withConfig = (text: string | Buffer) => homeWith({ ".config/sandbox/config.yaml": text });
const OWN = "engine: kubernetes\nkubernetes:\n  namespace: team\n  storageSize: 8g\n";

test("Docker is the default, the user's config overrides it, the variable that, and the option all", async () => {
  expect((await chooseEngine(homeWith({}))).name).toBe("docker");
  const env = withConfig(OWN);
  expect(await chooseEngine(env)).toEqual({ name: "kubernetes", cluster: { namespace: "team", storageSize: 2 ** 33 } });
  expect((await chooseEngine({ ...env, SANDBOX_ENGINE: "podman" })).name).toBe("podman");
  const [target] = parseOptions("list", {}, { env: { ...env, SANDBOX_ENGINE: "podman" }, engine: "docker" });
  expect((await chooseEngine(target.env)).name).toBe("docker");
});

test.each([
  ["a BOM and CRLF", `\uFEFF${OWN.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\uFEFF${OWN}`, "utf16le")],
  ["JSON", '{"engine": "kubernetes", "kubernetes": {"namespace": "team"}}'],
  ["a mistake in another key", `${OWN}resources: { memory: lots }\n`],
])("a config with %s still chooses the engine", async (_, text) => {
  expect(await chooseEngine(withConfig(text))).toMatchObject({ name: "kubernetes", cluster: { namespace: "team" } });
});

test("a mistyped engine or setting is refused, and never means Docker", async () => {
  await expect(chooseEngine({ ...homeWith({}), SANDBOX_ENGINE: "k8s" })).rejects.toThrow(/SANDBOX_ENGINE.*kubernetes/);
  expect(await chooseEngine(withConfig("engine: k8s")).catch(explain)).toMatch(/engine.*kubernetes/);
  expect(await chooseEngine(withConfig("kubernetes: { namspace: a }")).catch(explain)).toContain("namspace");
  expect(() => parseOptions("list", {}, { engine: "k8s" })).toThrow("wrong engine");
});

test.each(["engine: kubernetes", "kubernetes: { context: theirs }"])("a project's file cannot say %s", async (text) => {
  const parse = async (isUsersOwn: boolean) =>
    parseSettings(Buffer.from(text), "sandbox.yaml", settingsSchema({ templates: [], layers: [] }, isUsersOwn));
  expect(await parse(false).catch(explain)).toContain("a project cannot choose where it runs");
  expect(Object.keys(await parse(true))).toEqual([text.split(":")[0]]);
});
