// One exchange, as a conversation or as it was on the wire.

import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { facts, fold, tag } from "../lib/panel.js";

/**
 * @typedef {object} Summary
 * @property {number} id
 * @property {string} agent
 * @property {string} started
 * @property {number} first_byte_ms
 * @property {number} duration_ms
 * @property {string} method
 * @property {string} url
 * @property {number} status
 * @property {string} model
 * @property {string} prompt
 * @property {string} reply
 * @property {string} stop_reason
 * @property {{input: number, output: number, cache_read: number, cache_write: number}} tokens
 * @property {boolean} cut
 * @property {string} error
 */

/**
 * @typedef {object} Entry
 * @property {string} role
 * @property {string} text
 * @property {string} thinking
 * @property {{name: string, input: string}[]} tool_calls
 * @property {{name: string, text: string, failed: boolean}[]} tool_results
 */
/** @typedef {{system: string, tools: string[], entries: Entry[], answer: Entry}} Call */
/** @typedef {{headers: Record<string, string[]> | null, body: string, encoding: string, size: number, note: string}} Payload */
/** @typedef {Summary & {call: Call | null, request: Payload, response: Payload}} Exchange */

/** Each call repeats the whole conversation, so all but its end is folded. */
const RECENT = 6;
const SHOWN_CHARACTERS = 3000;

/** @param {Summary} exchange */
export function statusTag({ status, error }) {
  return tag(status ? String(status) : "no response", error || !status || status >= 400 ? "bad" : "ok");
}

/** @param {Exchange} exchange */
export function showExchange(exchange) {
  const { call, tokens } = exchange;
  const body = h("div", { class: "stack" });
  const rawButton = h("button", { onclick: () => show(rawButton.ariaPressed !== "true") }, "Raw");
  /** @param {boolean} raw */
  function show(raw) {
    rawButton.ariaPressed = String(raw);
    fill(
      body,
      raw || !call
        ? [payload("Request", exchange.request), payload("Response", exchange.response)]
        : conversation(call),
    );
  }
  show(false);

  /** @param {number} n */
  const number = (n) => n > 0 && n.toLocaleString();
  /** @param {number} ms */
  const seconds = (ms) => ms > 0 && `${(ms / 1000).toFixed(2)} s`;
  return [
    h(
      "div",
      { class: "row" },
      h("h2", null, [exchange.agent, exchange.model].filter(Boolean).join(" · ")),
      statusTag(exchange),
      h("span", { class: "grow" }),
      call && rawButton,
    ),
    h("code", { class: "muted" }, `${exchange.method} ${exchange.url}`),
    facts({
      Started: new Date(exchange.started).toLocaleString(),
      Took: seconds(exchange.duration_ms),
      "First byte": seconds(exchange.first_byte_ms),
      "Tokens in": number(tokens.input),
      "Cache read": number(tokens.cache_read),
      "Cache write": number(tokens.cache_write),
      "Tokens out": number(tokens.output),
      "Stop reason": exchange.stop_reason,
    }),
    exchange.error ? h("p", { class: "banner bad" }, exchange.error) : null,
    exchange.cut && h("p", { class: "banner warn" }, "Only a part of this exchange was kept."),
    body,
  ];
}

/** @param {Call} call */
function conversation({ system, tools, entries, answer }) {
  const earlier = entries.slice(0, -RECENT);
  const folds = [
    system && fold(["System prompt ", tag(`${count(system.length)} characters`)], () => text(system)),
    tools.length > 0 &&
      fold(["Tools ", tag(String(tools.length))], () =>
        h(
          "div",
          { class: "row" },
          tools.map((name) => h("code", { class: "badge" }, name)),
        ),
      ),
    earlier.length > 0 &&
      fold(["Earlier turns ", tag(String(earlier.length))], () => earlier.map((entry) => turn(entry))),
  ].filter(Boolean);
  const answered = answer.text || answer.thinking || answer.tool_calls.length > 0;
  return [
    folds.length > 0 && h("div", { class: "card traffic-context" }, folds),
    ...entries.slice(-RECENT).map((entry) => turn(entry)),
    answered && turn(answer, "answer"),
  ];
}

/**
 * @param {Entry} entry
 * @param {string} [role]
 */
function turn(entry, role = entry.role) {
  /** @type {(title: import("../lib/dom.js").Child, content: string) => HTMLElement} */
  const tool = (title, content) =>
    h("div", { class: "traffic-tool" }, h("div", { class: "row" }, title), text(content));
  return h(
    "section",
    { class: "card stack traffic-turn", "data-role": role },
    h("h3", null, role),
    entry.thinking && fold("Thinking", () => text(entry.thinking, "prose muted")),
    entry.tool_results.map((result) =>
      tool(
        ["Result of", h("strong", null, result.name || "a tool"), result.failed && tag("failed", "bad")],
        result.text,
      ),
    ),
    entry.text && text(entry.text, "prose"),
    entry.tool_calls.map(({ name, input }) => tool(["Calls", h("strong", null, name)], input)),
  );
}

/**
 * @param {string} title
 * @param {Payload} payload
 */
function payload(title, { headers, body, encoding, size, note }) {
  const lines = Object.entries(headers ?? {}).flatMap(([name, values]) => values.map((value) => `${name}: ${value}`));
  return h(
    "section",
    { class: "card stack" },
    h("div", { class: "row" }, h("h3", null, title), tag(`${count(size)} bytes`), encoding && tag(encoding)),
    note && h("p", { class: "banner warn" }, note),
    lines.length > 0 && text(lines.join("\n"), "muted"),
    body ? text(body) : h("p", { class: "muted" }, "No body"),
  );
}

/**
 * A body can have megabytes, which would stall the page if they were laid out unasked.
 * @param {string} content
 * @param {string} [className]
 */
function text(content, className = "") {
  const block = h("pre", { class: className, tabindex: -1 }, content.slice(0, SHOWN_CHARACTERS));
  if (content.length <= SHOWN_CHARACTERS) return block;
  function showAll() {
    block.textContent = content;
    block.focus({ preventScroll: true });
  }
  block.append("… ", h("button", { class: "small", onclick: showAll }, `Show all ${count(content.length)} characters`));
  return block;
}
