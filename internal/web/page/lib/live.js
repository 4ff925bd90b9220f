// The one live connection, shared by all views, since a browser allows only six.

import { ApiError, stream } from "./api.js";
import { h, notice } from "./dom.js";

/**
 * @typedef {object} Topics
 * @property {import("./types.js").Team} status
 * @property {import("./types.js").Approval[]} approvals
 * @property {import("./types.js").Task[]} tasks
 * @property {import("./types.js").TeamEvent[]} events
 * @property {string} offline why nothing is live; "" when all is
 * @property {true} online the connection is made, first or again: events may have been missed, so load afresh
 */

const bus = new EventTarget();
/** @type {Partial<Topics>} */
const latest = {};

/**
 * Calls a listener with each new value and, for all but events, at once with the latest.
 * @template {keyof Topics} Topic
 * @param {Topic} topic
 * @param {(value: Topics[Topic]) => void} listener
 * @param {AbortSignal} [signal] ends the subscription
 */
export function subscribe(topic, listener, signal) {
  bus.addEventListener(topic, (event) => listener(/** @type {CustomEvent} */ (event).detail), { signal });
  const value = latest[topic];
  if (value !== undefined && !signal?.aborted) listener(/** @type {Topics[Topic]} */ (value));
}

/**
 * What stands in for content until the team has answered.
 * @param {AbortSignal} signal
 */
export function awaitingTeam(signal) {
  const element = h("div", null, notice("loading", "Loading…"));
  const waiting = notice("empty", "This fills in by itself as soon as the team is up.");
  subscribe("offline", (reason) => reason && element.replaceChildren(waiting), signal);
  return element;
}

/**
 * @template {keyof Topics} Topic
 * @param {Topic} topic
 * @param {Topics[Topic]} value
 */
function publish(topic, value) {
  if (topic !== "events") latest[topic] = value;
  bus.dispatchEvent(new CustomEvent(topic, { detail: value }));
}

/** @param {Partial<Topics>} line */
function take(line) {
  if (line.offline) {
    latest.online = undefined;
    publish("offline", line.offline);
  }
  if (line.status) {
    publish("status", line.status);
    if (!latest.online) {
      publish("offline", "");
      publish("online", true);
    }
  }
  if (line.approvals) publish("approvals", line.approvals);
  if (line.tasks) publish("tasks", line.tasks);
  if (line.events) publish("events", line.events);
}

async function stayConnected() {
  for (let wait = 250; ; wait = Math.min(wait * 2, 5000)) {
    let offline = "crux web does not answer. This page reconnects by itself.";
    await stream("/api/live", null, take).catch((error) => {
      if (error instanceof ApiError && error.status) offline = error.message;
    });
    if (latest.online) wait = 250;
    take({ offline });
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

stayConnected();
