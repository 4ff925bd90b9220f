// One thread as a conversation, oldest first.

import { fill, h, notice, setChildren, setText } from "../lib/dom.js";
import { exchange } from "../lib/exchange.js";
import { followMessages } from "../lib/feed.js";
import { elements, keyed } from "../lib/keyed.js";
import { teamPlaceholder } from "../lib/live.js";

/** @typedef {import("../lib/feed.js").Feed} Feed */

const clip = 10_000;

/**
 * The end of a list: a button for its next page, or why it could not be loaded.
 * @param {string} label
 */
export function pager(label) {
  let load = () => {};
  const problem = h("p", { role: "alert" });
  const button = h("button", { onclick: () => load() });
  const element = h("div", { class: "pager", hidden: true }, problem, button);
  /** @param {Feed} state @param {ReturnType<typeof followMessages>} feed */
  function update({ more, error }, feed) {
    load = error ? feed.reload : feed.older;
    setText(problem, error instanceof Error ? error.message : "");
    setText(button, error ? "Try again" : label);
    const hidden = !more && !error;
    if (hidden && button === document.activeElement) element.closest("main")?.focus({ preventScroll: true });
    element.hidden = hidden;
  }
  return { element, update };
}

/**
 * @param {HTMLElement} pane
 * @param {string} thread the id of any message in it
 * @param {() => void} back
 * @param {AbortSignal} signal
 */
export function conversation(pane, thread, back, signal) {
  const log = h("div", { class: "log", role: "log", "aria-label": `Thread ${thread}` }, teamPlaceholder(signal));
  const paging = pager("Earlier messages");
  const scroller = h("div", { class: "scroll" }, paging.element, log);
  const title = h("h2", null, `Thread ${thread}`);
  fill(
    pane,
    h("header", { class: "row" }, h("button", { class: "back", onclick: back }, "← Threads"), title),
    scroller,
  );
  const exchanges = keyed(
    (/** @type {import("../lib/types.js").Message} */ message) => message.id,
    (message) => exchange(message, clip),
  );

  /** @param {Feed} state */
  function show(state) {
    const following = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
    const parts = exchanges(state.messages);
    for (const [at, part] of parts.entries()) part.follow(state.messages[at - 1]);
    const shown = elements(parts);
    setChildren(log, shown.length || state.error ? shown : [notice("empty", `There is no message ${thread}.`)]);
    paging.update(state, feed);
    if (following) scroller.scrollTop = scroller.scrollHeight;
  }
  const feed = followMessages({ thread, last: 50, clip }, show, signal);
}
