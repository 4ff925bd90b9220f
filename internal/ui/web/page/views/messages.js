// The threads, with search, beside the conversation of the chosen one.

import { fill, h, notice, setChildren, useStyle } from "../lib/dom.js";
import { isOpen, recipient } from "../lib/exchange.js";
import { followMessages, messageNumber } from "../lib/feed.js";
import { badge, clock } from "../lib/format.js";
import { elements, keyed } from "../lib/keyed.js";
import { subscribe, teamPlaceholder } from "../lib/live.js";
import { whenPointerIdle } from "../lib/throttle.js";
import { conversation, pager } from "./messages-thread.js";

/** @typedef {import("../lib/types.js").Message} Message */
/** @typedef {{id: string, messages: Message[], filtered: boolean}} Thread what is loaded of one, oldest first */

const statuses = ["queued", "delivering", "delivered", "done", "failed", "cancelled", "unconfirmed"];

/**
 * The address holds the filter and the thread, as in #/messages?search=tax&thread=m12.
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  await useStyle("/views/messages.css");
  if (signal.aborted) return;
  const query = new URLSearchParams(location.hash.split("?")[1]);
  const list = h("div", { class: "list" }, teamPlaceholder(signal));
  const paging = pager("Older threads");
  const pane = h("section", { class: "card conversation", "aria-label": "Conversation", tabindex: -1 });
  const form = filters(query, search, signal);
  const scroller = h("div", { class: "scroll" }, list, paging.element);
  const threads = h("section", { class: "card threads", "aria-label": "Threads" }, form, scroller);
  root.append(h("h1", { class: "visually-hidden" }, "Messages"), threads, pane);

  const rowsOf = keyed(
    (/** @type {Thread} */ thread) => thread.id,
    (thread) => row(thread, choose),
  );
  /** @type {HTMLElement[]} */
  let rows = [];
  const render = whenPointerIdle(list, () => setChildren(list, rows), signal);
  let listing = new AbortController();
  let reading = new AbortController();

  function search() {
    // The address changes a moment before the view is told to end.
    if (location.hash.startsWith("#/messages")) history.replaceState(null, "", `#/messages?${query}`);
    listing.abort();
    listing = new AbortController();
    const filter = { search: query.get("search"), agent: query.get("agent"), status: query.get("status") };
    const filtered = Object.values(filter).some(Boolean);
    /** @param {import("../lib/feed.js").Feed} state */
    const show = (state) => {
      rows = elements(rowsOf(threadsOf(state.messages, filtered)));
      const nothing = filtered ? "No message matches." : "No messages yet. Send one from the Team view.";
      if (!rows.length && !state.error) rows = [notice("empty", nothing)];
      paging.update(state, feed);
      markChosen();
      render();
    };
    const feed = followMessages({ ...filter, last: 100, clip: 200 }, show, AbortSignal.any([signal, listing.signal]));
    scroller.scrollTop = 0;
  }

  function markChosen() {
    for (const row of rows) row.ariaCurrent = row.dataset.id === query.get("thread") ? "true" : null;
  }

  function read() {
    const id = query.get("thread");
    reading.abort();
    reading = new AbortController();
    root.classList.toggle("reading", Boolean(id));
    markChosen();
    if (id) conversation(pane, id, () => choose(""), AbortSignal.any([signal, reading.signal]));
    else fill(pane, notice("empty", "Choose a thread to read it."));
  }

  /** @param {string} id a thread's, or "" to go back to the list */
  function choose(id) {
    const left = rows.find((row) => row.ariaCurrent);
    query.set("thread", id);
    history.pushState(null, "", `#/messages?${query}`);
    read();
    (id ? pane : left)?.focus();
  }

  search();
  read();
}

/**
 * @param {URLSearchParams} query is kept up to date
 * @param {() => void} changed
 * @param {AbortSignal} signal
 */
function filters(query, changed, signal) {
  /** @param {string} name @param {string[]} values */
  const options = (name, values) => [
    h("option", { value: "" }, `Any ${name}`),
    [...new Set([...values, query.get(name) ?? ""])]
      .filter(Boolean)
      .map((value) => h("option", { value, selected: value === query.get(name) }, value)),
  ];
  const label = "Search texts and replies";
  const words = h("input", { type: "search", name: "search", "aria-label": label, placeholder: label });
  words.value = query.get("search") ?? "";
  const agent = h("select", { name: "agent", "aria-label": "Agent" }, options("agent", []));
  const status = h("select", { name: "status", "aria-label": "Status" }, options("status", statuses));

  let shownAgents = "";
  /** @param {import("../lib/types.js").Team} team */
  function updateOptions(team) {
    const names = team.agents.map((agent) => agent.name);
    if (shownAgents !== String(names)) fill(agent, options("agent", names));
    shownAgents = String(names);
  }
  subscribe("status", updateOptions, signal);

  let typing = 0;
  /** @param {Event} event */
  function apply(event) {
    event.preventDefault();
    for (const { name, value } of [words, agent, status]) {
      if (value) query.set(name, value);
      else query.delete(name);
    }
    clearTimeout(typing);
    typing = setTimeout(() => signal.aborted || changed(), event.target === words ? 150 : 0);
  }
  return h("form", { role: "search", oninput: apply, onsubmit: apply }, words, agent, status);
}

/**
 * @param {Message[]} messages
 * @param {boolean} filtered
 * @returns {Thread[]} the one with the newest message first
 */
function threadsOf(messages, filtered) {
  /** @param {Thread} thread */
  const newest = ({ messages }) => messageNumber(messages[messages.length - 1].id);
  const threads = [...Map.groupBy(messages, (message) => message.thread)];
  return threads.map(([id, messages]) => ({ id, messages, filtered })).sort((a, b) => newest(b) - newest(a));
}

/**
 * @param {Thread} thread
 * @param {(id: string) => void} choose
 */
function row({ id }, choose) {
  const element = h("a", { class: "thread", href: `#/messages?thread=${id}`, "data-id": id });
  element.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    choose(id);
  });
  /** @param {Thread} thread */
  function update({ messages, filtered }) {
    const first = messages[0];
    const last = messages[messages.length - 1];
    const people = new Set(messages.flatMap((message) => [message.from, recipient(message)]));
    const representative = messages.find(isOpen) ?? messages.find((message) => message.status !== "done") ?? last;
    const size = filtered ? `${messages.length} match` : `${messages.length}${first.id === id ? "" : "+"} messages`;
    fill(
      element,
      h("strong", { class: "clip" }, [...people].join(", ")),
      h("time", { class: "muted" }, clock(last.updated)),
      h("span", { class: "clip" }, first.text),
      badge(representative.status),
      h("span", { class: "muted clip" }, last.error || last.reply),
      h("span", { class: "muted" }, messages.length > 1 && size),
    );
  }
  return { element, update };
}
