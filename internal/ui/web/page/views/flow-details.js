// The description of the mark that is pointed at.

import { withQuery } from "../lib/api.js";
import { h, withCode } from "../lib/dom.js";
import { badge, count, duration } from "../lib/format.js";
import { seconds } from "./flow-draw.js";

/** @typedef {import("./flow-layout.js").Mark} Mark */

/** @param {number} ms */
function length(ms) {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  return ms < 10_000 ? `${(ms / 1000).toFixed(1)}s` : duration(ms);
}

/** @param {...import("../lib/dom.js").Child} parts */
const headline = (...parts) => h("div", { class: "row" }, ...parts);

/** @param {(string | false | undefined)[]} parts */
const aside = (...parts) => h("span", { class: "muted" }, parts.filter(Boolean).join(" · "));

/**
 * @param {Mark} mark
 * @param {number} now
 */
export function describe(mark, now) {
  const start = seconds.format(mark.start);
  const took = length(mark.end - mark.start);
  if (mark.kind === "band") {
    const when = mark.open ? `since ${start}` : `${start} to ${seconds.format(mark.end)}`;
    return [
      headline(h("strong", null, mark.agent), badge(mark.state), aside(took, when)),
      h("p", null, withCode(mark.detail)),
    ];
  }
  if (mark.kind === "bar") {
    const shares = mark.bursts
      .toSorted((a, b) => b.tokens - a.tokens)
      .map(({ agent, tokens }) => `${agent} ${count(tokens)}`);
    return [
      headline(h("strong", null, `${count(mark.tokens)} tokens`), aside(`in ${took} from ${start}`)),
      h("p", null, shares.join(" · ")),
    ];
  }

  const { delivery, stay } = mark;
  const { message } = delivery;
  if (!message) return [];
  const link = h("a", { href: withQuery("#/messages", { thread: message.thread }) }, "Open the thread");
  const agent = stay.agent || message.to;
  if (mark.kind === "reply") {
    const after = `after ${length(mark.end - delivery.first)}`;
    return [
      headline(h("strong", null, `${agent} → ${message.from}`), badge("reply"), link, aside(start, after)),
      h("p", null, message.reply),
    ];
  }
  const attempt = delivery.stays.indexOf(stay) + 1;
  const worked =
    stay.left !== undefined &&
    attempt === delivery.stays.length &&
    delivery.status !== "cancelled" &&
    `${length((delivery.ended ?? now) - stay.left)} of work`;
  const about = aside(
    start,
    `${took} in the queue`,
    worked,
    delivery.stays.length > 1 && `attempt ${attempt} of ${delivery.stays.length}`,
    message.hops > 0 && `hop ${message.hops}`,
  );
  return [
    headline(h("strong", null, `${message.from} → ${agent}`), badge(delivery.status), link, about),
    h("p", null, message.error && `${message.error} — `, message.text),
  ];
}
