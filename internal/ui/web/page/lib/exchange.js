// One message with its reply, as a part of a conversation.

import { get, post } from "./api.js";
import { actionButton, fill, h, setText, withCode } from "./dom.js";
import { badge, clock } from "./format.js";

/** @typedef {import("./types.js").Message} Message */

/** @param {Message} message */
export const isOpen = (message) => ["queued", "delivering", "delivered"].includes(message.status);

/** @param {Message} message */
export const recipient = (message) => message.agent || message.to;

/**
 * @param {Message} first
 * @param {number} clip the length at which the server has cut its texts
 */
export function exchange(first, clip) {
  const { id } = first;
  let message = first;
  const facts = h("span", { class: "row grow" });
  const text = h("pre", { class: first.from === "user" ? "said own" : "said" });
  const relay = h("p", { class: "muted", hidden: true }, "Passes on the reply above.");
  const answerer = h("strong");
  const answered = h("time", { class: "muted" });
  const reply = h("pre", { class: "said" });
  const answer = h("div", { class: "answer" }, h("div", { class: "row" }, answerer, answered), reply);
  const error = h("p", { class: "banner bad" });
  /** @param {string} label @param {string} route */
  const button = (label, route) =>
    actionButton(label, () => post(route, { id }), { class: "small", "aria-label": `${label} ${id}` });
  // Each undoes the other, so they are two buttons in two places.
  const cancel = button("Cancel", "/api/cancel");
  const retry = button("Retry", "/api/retry");
  const all = actionButton("Show all", showAll, { class: "small" });
  const link = h("a", { href: `#/messages?thread=${first.thread}`, title: "Open the thread" }, id);
  const head = h("header", { class: "row" }, facts, cancel, link);
  const props = { class: "exchange", "data-id": id, "aria-label": `Message ${id}`, tabindex: -1 };
  const element = h("article", props, head, text, relay, answer, error, all, retry);

  async function showAll() {
    const [whole] = await get("/api/messages", { ids: id });
    update(whole, true);
  }

  /** @param {HTMLElement} button @param {boolean} wanted */
  function showButton(button, wanted) {
    if (!wanted && button === document.activeElement) element.focus({ preventScroll: true });
    button.hidden = !wanted;
  }

  /** @param {Message} m */
  function update(m, whole = false) {
    message = m;
    element.dataset.status = m.status;
    fill(
      facts,
      h("strong", null, `${m.from} → ${recipient(m)}`),
      h("time", { class: "muted", datetime: m.created }, clock(m.created)),
      badge(m.status),
      m.priority !== "normal" && badge(m.priority),
      m.type !== "task" && badge(m.type),
      m.reply_to && badge(`reply to ${m.reply_to}`),
    );
    setText(text, m.text);
    setText(answerer, m.agent);
    setText(answered, clock(m.updated));
    setText(reply, m.reply);
    fill(error, withCode(m.error));
    answer.hidden = !m.reply;
    error.hidden = !m.error;
    showButton(cancel, isOpen(m));
    showButton(retry, !isOpen(m) && m.status !== "done");
    showButton(all, !whole && [m.text, m.reply].some((part) => part.length > clip && part.endsWith("…")));
  }

  /** @param {Message} [above] the previous message; a text that only repeats its reply is hidden */
  function follow(above) {
    text.hidden = above?.agent === message.from && above.reply === message.text && above.reply.length <= clip;
    relay.hidden = !text.hidden;
  }

  return { element, update, follow };
}
