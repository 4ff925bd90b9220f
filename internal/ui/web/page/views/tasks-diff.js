// The diff that a merge of a task would apply, in colour.

import { get } from "../lib/api.js";
import { fill, h, notice } from "../lib/dom.js";
import { subscribe } from "../lib/live.js";
import { coalesce } from "../lib/throttle.js";

/** How many lines are shown, and how many characters of each. */
const maxLines = 3000;
const maxLineLength = 1000;

/** @type {Record<string, string>} */
const kinds = { "@": "hunk", "+": "added", "-": "removed" };

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function diffPanel(id, signal) {
  const content = h("div", null, notice("empty", "It has not started yet."));
  const element = h("section", { class: "card stack diff", "aria-label": "Diff" }, h("h2", null, "Diff"), content);
  let started = false;
  /** @type {string | undefined} */
  let shown;

  const load = coalesce(
    async () => {
      try {
        const { diff } = await get("/api/tasks/diff", { id }, signal);
        if (diff !== shown) fill(content, diff ? draw(id, diff) : notice("empty", "It has no change."));
        shown = diff;
      } catch (error) {
        shown = undefined;
        fill(content, notice("error", error, h("button", { onclick: load }, "Try again")));
      }
    },
    200,
    signal,
  );
  subscribe("online", () => started && load(), signal);

  /** @param {import("../lib/types.js").Task} task */
  function update(task) {
    started = task.branch !== "";
    if (started) load();
  }
  return { element, update };
}

/** @param {string} id @param {string} diff */
function draw(id, diff) {
  const lines = diff.replace(/\n$/, "").split("\n", maxLines + 1);
  // In a hunk, "--- x" is a removed line and not a heading.
  let inHunk = false;
  const rows = lines.slice(0, maxLines).map((line) => {
    inHunk = line.startsWith("@") || (inHunk && !line.startsWith("diff "));
    const heading = line.startsWith("diff ") ? "file" : "muted";
    const start = line.length > maxLineLength ? `${line.slice(0, maxLineLength)}…` : line;
    // A character that would reorder the line becomes U+FFFD, since code must read as it runs.
    return h("span", { class: inHunk ? kinds[line[0]] : heading }, start.replace(/\p{Bidi_Control}/gu, "\ufffd"));
  });
  const rest = ["The rest is left out. ", h("code", null, `crux task diff ${id}`), " has all."];
  return [h("pre", null, rows), lines.length > maxLines && h("p", { class: "banner warn" }, rest)];
}
