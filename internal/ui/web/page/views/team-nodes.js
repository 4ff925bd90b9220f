// The team's other machines, one row each.

import { fill, h, setChildren, withCode } from "../lib/dom.js";
import { badge } from "../lib/format.js";
import { elements, keyed } from "../lib/keyed.js";

/** @typedef {import("../lib/types.js").TeamNode} TeamNode */

export function nodeList() {
  const element = h("ul", { class: "card nodes", "aria-label": "Nodes" });
  const rowsOf = keyed((/** @type {TeamNode} */ node) => node.name, row);
  /** @param {TeamNode[]} nodes */
  const show = (nodes) => setChildren(element, elements(rowsOf(nodes)));
  return { element, show };
}

/** @param {TeamNode} first */
function row({ name }) {
  const element = h("li", { "data-node": name });
  /** @param {TeamNode} node */
  function update({ state, version, platform, agents, detail }) {
    const placed = agents.length ? `Agents: ${agents.join(", ")}` : "No agents";
    fill(
      element,
      h("span", { class: "clip" }, "Node ", h("strong", null, name)),
      badge(state),
      h("span", { class: "muted clip" }, [version && `crux ${version}`, platform].filter(Boolean).join(" · ")),
      h("span", { class: "clip placed", title: placed }, placed),
      detail && h("span", { class: "muted detail" }, withCode(detail)),
    );
  }
  return { element, update };
}
