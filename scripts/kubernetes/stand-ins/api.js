// The little that the stand-ins need of the API server. Their first two arguments are its address and the keys' folder.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { createInterface } from "node:readline";
import { json, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const [host, keys] = process.argv.slice(2);
const [ca, cert, key] = ["ca.crt", "admin.crt", "admin.key"].map((name) => readFileSync(`${keys}/${name}`));

async function send(method, path, body) {
  const headers = { "content-type": "application/json" };
  const sent = request({ host, port: 6443, ca, cert, key, method, path, headers }).end(JSON.stringify(body));
  const [response] = await once(sent, "response");
  if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${await text(response)}`);
  return response;
}

export const call = async (method, path, body) => json(await send(method, path, body));

async function follow(path, report) {
  const { items, metadata } = await call("GET", path);
  const objects = new Map(items.map((item) => [item.metadata.uid, item]));
  report(items);
  const input = await send("GET", `${path}?watch=true&resourceVersion=${metadata.resourceVersion}`);
  for await (const line of createInterface({ input })) {
    const { type, object } = JSON.parse(line);
    if (type === "ERROR") throw new Error(`${path}: ${object.message}`);
    if (type === "DELETED") objects.delete(object.metadata.uid);
    else objects.set(object.metadata.uid, object);
    report([...objects.values()]);
  }
}

/** Calls `act` with all objects at these paths whenever one has changed, and again after a failure. It never returns. */
export async function reconcile(paths, act) {
  const lists = {};
  const changes = new EventTarget();
  let isStale = false;
  const watch = async (name, path) => {
    const report = (objects) => {
      lists[name] = objects;
      isStale = Object.keys(lists).length === Object.keys(paths).length;
      changes.dispatchEvent(new Event("change"));
    };
    for (;;) await follow(path, report).catch(pause);
  };
  for (const [name, path] of Object.entries(paths)) void watch(name, path);
  for (;;) {
    while (!isStale) await once(changes, "change");
    isStale = false;
    await act({ ...lists }).catch((error) => {
      isStale = true;
      return pause(error);
    });
  }
}

function pause(error) {
  console.error(error.message);
  return sleep(200);
}
