// The one live connection, shared by all views, since a browser allows only six.

import { ApiError, get, stream } from "./api.js";
import { h, notice } from "./dom.js";

/**
 * @typedef {object} Topics
 * @property {import("./types.js").Team} status
 * @property {import("./types.js").Approval[]} approvals
 * @property {import("./types.js").Task[]} tasks
 * @property {import("./types.js").TeamEvent[]} events
 * @property {string} offline why the team cannot be reached, or ""
 * @property {true} online the connection has been made, or made again; events may have been missed, so reload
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
 * Returns a topic's latest value.
 * @template {keyof Topics} Topic
 * @param {Topic} topic
 */
export const current = (topic) => latest[topic];

/**
 * A placeholder for content until the team has answered.
 * @param {AbortSignal} signal
 */
export function teamPlaceholder(signal) {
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
function handleLine(line) {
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

/**
 * @param {number} ms
 * @param {AbortSignal} signal cuts it short
 */
function sleep(ms, signal) {
  return new Promise((resolve) => {
    signal.onabort = resolve;
    setTimeout(resolve, signal.aborted ? 0 : ms);
  });
}

/**
 * Keeps a hidden tab's title up to date without holding a connection, since all tabs share the browser's six.
 * @param {AbortSignal} signal
 */
async function poll(signal) {
  while (!signal.aborted) {
    handleLine({ status: await get("/api/status", {}, signal) });
    await sleep(2000, signal);
  }
}

async function stayConnected() {
  for (let delay = 250; ; delay = Math.min(delay * 2, 5000)) {
    let offline = "crux web does not answer. This page reconnects by itself.";
    const visibilityChange = new AbortController();
    const { signal } = visibilityChange;
    document.onvisibilitychange = () => visibilityChange.abort();
    await (document.hidden ? poll(signal) : stream("/api/live", null, handleLine, signal)).catch((error) => {
      if (error instanceof ApiError && error.status) offline = error.message;
    });
    if (latest.online) delay = 250;
    if (!signal.aborted) handleLine({ offline });
    else if (!document.hidden) latest.online = undefined; // a hidden tab has missed the events
    await sleep(delay, signal);
  }
}

stayConnected();
