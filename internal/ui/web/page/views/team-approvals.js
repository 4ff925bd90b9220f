// The requests of blocked agents, each with its full text.

import { answerRequest } from "../lib/actions.js";
import { actionButton, fill, h, setChildren, setText } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { elements, keyed } from "../lib/keyed.js";
import { subscribe } from "../lib/live.js";
import { whenPointerIdle } from "../lib/throttle.js";

/** @typedef {import("../lib/types.js").Approval} Approval */

/**
 * @param {HTMLElement} root the view, which a new request may shift
 * @param {AbortSignal} signal
 */
export function approvals(root, signal) {
  const section = h("section", { class: "stack approvals", "aria-label": "Approvals" });
  const requests = keyed((/** @type {Approval} */ approval) => approval.id, request);
  /** @type {HTMLElement[]} */
  let open = [];
  const render = whenPointerIdle(root, () => setChildren(section, open), signal);
  /** @param {Approval[]} list */
  function show(list) {
    open = elements(requests(list));
    for (const shown of section.querySelectorAll("article")) shown.classList.toggle("answered", !open.includes(shown));
    render();
  }
  subscribe("approvals", show, signal);
  subscribe("offline", (reason) => reason && show([]), signal);
  return section;
}

/** @param {Approval} approval */
function request(approval) {
  const { id, agent, since } = approval;
  const summary = h("pre");
  const actions = h("div", { class: "row" });
  const head = h(
    "header",
    { class: "row" },
    h("h2", { class: "grow" }, `${agent} asks`),
    h("time", null, clock(since)),
  );
  const props = { class: "card stack approval", "data-id": id, "aria-label": `Request of ${agent}` };

  /** @param {string} label @param {"approve" | "deny"} answer @param {string} style */
  function button(label, answer, style) {
    const props = { class: style, "aria-label": `${label} the request of ${agent}` };
    return actionButton(label, () => answerRequest(approval, answer), props);
  }
  const approve = button("Approve", "approve", "primary");
  const deny = button("Deny", "deny", "danger");

  return {
    element: h("article", props, head, summary, actions),
    /** @param {Approval} approval */
    update({ summary: text, answers, away }) {
      setText(summary, text);
      approve.dataset.about = deny.dataset.about = text;
      if (away) {
        fill(actions, h("p", { class: "muted" }, `It can be answered once node ${away} is back.`));
        return;
      }
      const inPane = h("p", { class: "muted" }, "Answer in its pane: ", h("code", null, `crux attach ${agent}`));
      fill(actions, answers.includes("approve") ? approve : inPane, answers.includes("deny") && deny);
    },
  };
}
