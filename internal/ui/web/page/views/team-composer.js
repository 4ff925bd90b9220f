// The composer. A draft stays, in this tab, until the supervisor has confirmed the send.

import { ApiError, post } from "../lib/api.js";
import { fill, h, setText, submitButton, withCode } from "../lib/dom.js";
import { loadDraft, newKey, saveDraft } from "../lib/drafts.js";
import { subscribe } from "../lib/live.js";
import { setBusy } from "../lib/press-guard.js";

/** @typedef {{to: string, priority: string, text: string}} Draft */

/**
 * A send whose response was lost may have arrived, so the same text is sent again with the same key.
 * @param {Draft} draft
 * @returns {Draft & {key: string}}
 */
function attempt(draft) {
  const last = loadDraft("attempt");
  if (last?.to === draft.to && last.text.trim() === draft.text.trim()) return { ...last, priority: draft.priority };
  const fresh = { ...draft, key: newKey() };
  saveDraft("attempt", fresh);
  return fresh;
}

/** @param {import("../lib/types.js").Agent[]} agents */
function addresses(agents) {
  const names = agents.map((agent) => agent.name);
  const roles = [...new Set(agents.map((agent) => agent.role))].filter(Boolean);
  return {
    Agent: names,
    "Any one of a role": roles.filter((role) => !names.includes(role)),
    "A copy for each": ["@all", ...roles.map((role) => `@${role}`)],
  };
}

/** @param {AbortSignal} signal */
export function composer(signal) {
  /** @type {Draft} */
  const saved = loadDraft("draft") ?? { to: "", priority: "normal", text: "" };
  /** @param {string} value */
  const option = (value) => h("option", { value }, value);
  const to = h("select", { name: "to", class: "grow", required: true }, saved.to && option(saved.to));
  const priorities = ["low", "normal", "high", "critical"].map(option);
  const priority = h("select", { name: "priority", value: saved.priority }, priorities);
  const placeholder = "Write a message. Ctrl+Enter sends it.";
  const text = h("textarea", { "aria-label": "Message", rows: 3, required: true, placeholder, value: saved.text });
  const result = h("p", { class: "grow outcome", role: "status" });
  const button = submitButton("Send");
  const draft = () => ({ to: to.value, priority: priority.value, text: text.value });
  const save = () => saveDraft("draft", draft());
  const element = h(
    "form",
    { class: "card stack composer", "aria-label": "Send a message", oninput: save, onsubmit: send },
    h("div", { class: "row" }, h("label", { class: "grow" }, "To", to), h("label", null, "Priority", priority)),
    text,
    h("div", { class: "row" }, result, button),
  );
  text.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) element.requestSubmit();
  });

  /** @param {Event} event */
  async function send(event) {
    event.preventDefault();
    if (button.ariaBusy) return;
    setBusy(button, true);
    text.readOnly = true;
    result.classList.remove("bad");
    setText(result, "Sending…");
    save();
    try {
      /** @type {import("../lib/types.js").Message[]} */
      const sent = await post("/api/send", attempt(draft()));
      setText(result, sent.length === 1 ? `Sent ${sent[0].id} to ${sent[0].to}.` : `Sent ${sent.length} copies.`);
      // If the person has left the view, it shows the draft again on their return, and must reuse the key.
      if (!signal.aborted) {
        text.value = "";
        priority.value = "normal";
        save();
        saveDraft("attempt", null);
      }
    } catch (error) {
      const refused = error instanceof ApiError && error.status >= 400 && error.status < 500;
      const advice = refused ? "" : " Your draft is kept, and sending it again cannot double it.";
      result.classList.add("bad");
      const message = /** @type {Error} */ (error).message.replace(/([^.?])$/, "$1.");
      fill(result, withCode(message + advice));
    }
    setBusy(button, false);
    text.readOnly = false;
  }

  let shownAddresses = "";
  /** @param {import("../lib/types.js").Team} team */
  function updateAddresses({ agents }) {
    const groups = addresses(agents);
    if (shownAddresses === JSON.stringify(groups)) return;
    shownAddresses = JSON.stringify(groups);
    const chosen = to.value;
    const filled = Object.entries(groups).filter(([, list]) => list.length);
    // A draft's recipient never changes by itself, even if that agent has left.
    const gone = chosen && !Object.values(groups).flat().includes(chosen) && option(chosen);
    fill(to, gone, ...filled.map(([label, list]) => h("optgroup", { label }, list.map(option))));
    if (chosen) to.value = chosen;
  }
  subscribe("status", updateAddresses, signal);

  /** @param {string} name */
  function address(name) {
    to.value = name;
    save();
    text.focus();
  }
  return { element, address };
}
