import { once } from "node:events";
import { createServer } from "node:net";
import { request } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { createDispatcher } from "../../../src/backlog/trackers/http.js";

test.each([
  ["", "proxy"],
  ["example.com,host", "proxy"],
  ["example.com, LOCALHOST", "target"],
  ["*", "target"],
])("with NO_PROXY=%j, a request from this machine goes to the %s", async (noProxy, expected) => {
  const reached = new Set<string>();
  const listen = async (name: string) => {
    const server = createServer((socket) => {
      reached.add(name);
      socket.on("error", () => socket.destroy()).once("data", () => socket.end("HTTP/1.1 403 Forbidden\r\n\r\n"));
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    return server.address().port;
  };
  const dispatcher = createDispatcher({ proxy: { uri: `http://127.0.0.1:${await listen("proxy")}`, noProxy } });
  onTestFinished(() => dispatcher.destroy());
  await expect(request(`https://localhost:${await listen("target")}/`, { dispatcher })).rejects.toThrow();
  expect([...reached]).toEqual([expected]);
});
