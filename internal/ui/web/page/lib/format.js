// Numbers, times and states, worded the same in every view.

import { h } from "./dom.js";

/** @param {number} n as "950", "12.3k" or "4.1M" */
export function count(n) {
  if (n < 1000) return String(n);
  return n < 999_950 ? `${(n / 1e3).toFixed(1)}k` : `${(n / 1e6).toFixed(1)}M`;
}

/** @param {number} ms as "45s", "3m 07s", "2h 05m" or "3d 04h" */
export function duration(ms) {
  const s = Math.max(0, Math.floor(ms / 1000));
  /** @param {number} n */
  const two = (n) => String(Math.floor(n)).padStart(2, "0");
  if (s < 60) return `${s}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m ${two(s % 60)}s`;
  if (s < 86400) return `${Math.floor(s / 3600)}h ${two((s / 60) % 60)}m`;
  return `${Math.floor(s / 86400)}d ${two((s / 3600) % 24)}h`;
}

const timeOnly = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const withDate = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string | number} time shown with its date unless it is today */
export function clock(time) {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? timeOnly : withDate).format(date);
}

/** @type {Record<string, "ok" | "info" | "warn" | "bad" | "limit">} */
const tones = {
  ready: "ok",
  online: "ok",
  done: "ok",
  merged: "ok",
  passed: "ok",
  proposed: "ok",
  busy: "info",
  invited: "info",
  working: "info",
  checking: "info",
  review: "info",
  running: "info",
  delivering: "info",
  delivered: "info",
  blocked: "warn",
  needs_input: "warn",
  reverted: "warn",
  unknown: "warn",
  unconfirmed: "warn",
  rate_limited: "limit",
  error: "bad",
  exited: "bad",
  offline: "bad",
  failed: "bad",
};

/** @param {import("./types.js").Task} task a failed one counts too, until it is retried or cancelled */
export const needsPerson = (task) => task.needs_person || task.status === "failed";

/** @param {import("./types.js").Task} task */
export const isClosed = (task) => ["merged", "cancelled", "reverted"].includes(task.status);

/** @param {string} id a task's */
export const taskLink = (id) => `#/tasks?${new URLSearchParams({ id })}`;

/** @param {import("./types.js").Task} task the supervisor of a team that ran before an upgrade sends no title */
export const taskTitle = (task) => task.title || task.text.slice(0, 300);

/**
 * Links to a pull request. The forge gave its address, so any that is not of the web stays text.
 * @param {string} address
 * @param {string} label
 */
export function pullLink(address, label = address) {
  if (!/^https?:\/\//i.test(address)) return h("span", null, address);
  return h("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, label);
}

/** @param {string} word a state or a status; its tone is a class, and a CSS variable */
export const tone = (word) => tones[word] ?? "muted";

/** @param {string} word an agent's or a node's state, or a message's or a task's status */
export const badge = (word) => h("span", { class: `badge ${tone(word)}` }, word.replace("_", " "));
