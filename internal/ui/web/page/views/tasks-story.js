// A task's story: all that has happened to it, as the supervisor tells it.

import { get } from "../lib/api.js";
import { fill, h, notice, setChildren, setText } from "../lib/dom.js";
import { elements, keyed } from "../lib/keyed.js";
import { subscribe } from "../lib/live.js";
import { coalesce } from "../lib/throttle.js";

/** @typedef {import("../lib/types.js").StoryEntry} StoryEntry */
/** @typedef {{key: string, entry: StoryEntry, isNewDay: boolean}} Row */

const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const dayFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function storyPanel(id, signal) {
  const list = h("ol", { class: "scroll", tabindex: 0, "aria-label": "What has happened" });
  const problem = h("div", { hidden: true });
  const toggle = h("button", { class: "small", hidden: true, onclick: toggleAll }, "Show all");
  const heading = h("div", { class: "row" }, h("h2", { class: "grow" }, "Story"), toggle);
  const element = h("section", { class: "card stack story", "aria-label": "Story" }, heading, problem, list);
  const partsOf = keyed((/** @type {Row} */ row) => row.key, entryRow);
  let showsAll = false;
  let isMoving = false;

  const load = coalesce(
    async () => {
      try {
        /** @type {{story: StoryEntry[]}} */
        const { story } = await get("/api/tasks/log", showsAll ? { id } : { id, brief: true }, signal);
        setChildren(list, elements(partsOf(rowsOf(story))));
        toggle.hidden = !showsAll && !story.some((entry) => entry.folded);
        problem.hidden = true;
        if (isMoving) load(); // a gate run causes no event, so poll
      } catch (error) {
        problem.hidden = false;
        fill(problem, notice("error", error, h("button", { onclick: load }, "Try again")));
      }
    },
    1000,
    signal,
  );
  subscribe("online", load, signal);
  subscribe("events", load, signal);

  function toggleAll() {
    showsAll = !showsAll;
    setText(toggle, showsAll ? "Show less" : "Show all");
    load();
  }

  /** @param {import("../lib/types.js").Task} task */
  function update(task) {
    isMoving = ["working", "checking", "review", "passed"].includes(task.status) && !task.needs_person;
    load();
  }
  return { element, update };
}

/** @param {StoryEntry[]} story @returns {Row[]} */
function rowsOf(story) {
  const days = story.map((entry) => new Date(entry.time).toDateString());
  return story.map((entry, at) => ({ key: String(at), entry, isNewDay: days[at] !== days[at - 1] }));
}

/** @param {string} text a character that would reorder the line becomes U+FFFD, since a command must read as it ran */
const inOrder = (text) => text.replace(/\p{Bidi_Control}/gu, "\ufffd");

function entryRow() {
  const element = h("li");
  /** @param {Row} row */
  function update({ entry, isNewDay }) {
    const time = new Date(entry.time);
    element.className = `kind-${entry.kind}`;
    fill(
      element,
      isNewDay && h("span", { class: "day muted" }, dayFormat.format(time)),
      h("time", { class: "muted", datetime: entry.time }, timeFormat.format(time)),
      h("strong", { class: entry.tone }, entry.label.replace("_", " ")),
      h("span", { class: "text" }, inOrder(entry.text)),
      entry.lines && h("pre", null, inOrder(entry.lines.join("\n"))),
    );
  }
  return { element, update };
}
