import { afterAll, onTestFinished } from "vitest";
import { openTracker } from "../../../src/backlog/trackers/client.js";
import { type Issue, initialState } from "../../support/github/state.js";
import { routeTo, startLocalTrackers } from "../../support/trackers/local.js";

/** The stand-ins for one test file. `given` starts them afresh with these issues, and connects to the one at `place`. */
export async function trackerAt(place) {
  const trackers = await startLocalTrackers();
  afterAll(() => trackers.stop());
  const { state } = trackers;
  const route = routeTo(trackers, place.from);
  async function given(issues: Partial<Issue>[], include = ["afk"]) {
    Object.assign(state, initialState(state.token, issues));
    const client = await openTracker({ ...place, labels: { include, exclude: [] } }, route);
    onTestFinished(() => client.dispose());
    return client;
  }
  return { state, route, given };
}
