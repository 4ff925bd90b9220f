// The runs of a task's gates, set-ups and hooks, each with its log.

import { get } from "../lib/api.js";
import { fill, h, notice, setChildren, setText } from "../lib/dom.js";
import { badge, clock, duration } from "../lib/format.js";
import { elements, keyed } from "../lib/keyed.js";
import { subscribe } from "../lib/live.js";
import { coalesce } from "../lib/throttle.js";

/** @typedef {import("../lib/types.js").Run} Run */

/** How many lines are shown at each end of a log, and how many characters of each. */
const endLines = 1500;
const maxLineLength = 1000;

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function gatesPanel(id, signal) {
  const content = h("div");
  const props = { class: "card stack gates", "aria-label": "Gates", hidden: true };
  const element = h("section", props, h("h2", null, "Gates"), content);
  const rowsOf = keyed(
    (/** @type {Run} */ run) => run.started,
    (run) => runRow(id, run.number, signal),
  );
  let isMoving = false;
  let opened = 0;

  const load = coalesce(
    async () => {
      try {
        /** @type {{gates: Run[]}} */
        const { gates } = await get("/api/tasks/gates", { id }, signal);
        const rows = elements(rowsOf(gates));
        setChildren(content, rows);
        element.hidden = !gates.length;
        const failed = gates.findLastIndex((run) => run.outcome === "failed");
        if (failed >= 0 && gates[failed].number > opened) {
          opened = gates[failed].number;
          rows[failed].setAttribute("open", "");
        }
        if (isMoving) load(); // a gate run causes no event, so poll
      } catch (error) {
        element.hidden = false;
        fill(content, notice("error", error, h("button", { onclick: load }, "Try again")));
      }
    },
    1000,
    signal,
  );
  subscribe("online", load, signal);

  /** @param {import("../lib/types.js").Task} task */
  function update(task) {
    isMoving = ["working", "checking", "passed"].includes(task.status) && !task.needs_person;
    load();
  }
  return { element, update };
}

/** @param {string} id @param {number} number @param {AbortSignal} signal */
function runRow(id, number, signal) {
  const summary = h("summary");
  const log = h("pre", { class: "scroll", tabindex: 0 });
  const element = h("details", { ontoggle: () => load() }, summary, log);
  let outcome = "";

  const load = coalesce(
    async () => {
      if (!element.open) return;
      try {
        const { gates } = await get("/api/tasks/gates", { id, run: number }, signal);
        setText(log, textOf(id, gates[0]));
      } catch (error) {
        fill(log, notice("error", error));
      }
    },
    200,
    signal,
  );

  /** @param {Run} run */
  function update(run) {
    if (run.outcome === outcome && outcome !== "running") return;
    outcome = run.outcome;
    const took = run.ended && duration(Date.parse(run.ended) - Date.parse(run.started));
    const facts = [clock(run.started), took, run.failure].filter(Boolean).join(" · ");
    fill(summary, badge(outcome), " ", h("strong", null, run.name), " ", h("span", { class: "muted" }, facts));
    load();
  }
  return { element, update };
}

/** @param {string} id @param {Run} run */
function textOf(id, { command, output = "", missing }) {
  const lines = output.replace(/\n$/, "").split("\n");
  const extra = lines.length - 2 * endLines;
  if (extra > 0) lines.splice(endLines, extra, `[${extra} lines are left out; crux task log ${id} --gates has all]`);
  const short = lines.map((line) => (line.length > maxLineLength ? `${line.slice(0, maxLineLength)}…` : line));
  const typed = command.trim().replaceAll("\n", "\n> ");
  const text = [`$ ${typed}`, ...short, ...(missing ? [`[${missing}]`] : [])].join("\n");
  return text.replace(/\p{Bidi_Control}/gu, "\ufffd");
}
