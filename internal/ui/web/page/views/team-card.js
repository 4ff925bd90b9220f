// One agent's card. Its size is fixed, so that no change in it moves another card.

import { restartAgent, restartFresh, resumeAgent } from "../lib/actions.js";
import { post } from "../lib/api.js";
import { actionButton, fill, h, setText, toast } from "../lib/dom.js";
import { badge, count, duration, tone } from "../lib/format.js";
import { screenRenderer } from "../lib/screen.js";
import { actionOf, reasonContent, reasonText, waitControls } from "../lib/waits.js";

/** @typedef {import("../lib/types.js").Agent} Agent */
/** @typedef {import("../lib/dom.js").Confirm} Confirm */

/**
 * @param {Agent} first
 * @param {(name: string) => void} address makes an agent the recipient in the composer
 */
export function card(first, address) {
  const { name } = first;
  let agent = first;
  let totalTokens = 0;
  const role = h("span", { class: "muted clip grow" });
  const state = h("span", { class: "row state" });
  const age = h("span", { class: "muted age", title: "Time in this state" });
  const facts = h("p", { class: "muted clip facts" });
  const why = h("p");
  const controls = waitControls(["resume", "fresh", "restart"]); // those are in the footer
  const reason = h("div", { class: "reason" }, why, controls.element);
  const rows = h("div");
  const screen = h("div", { class: "screen", role: "group", "aria-label": `Screen of ${name}`, tabindex: -1 }, rows);

  /** @param {string} label @param {(confirm: Confirm) => unknown} action */
  const button = (label, action) => actionButton(label, action, { class: "small", "aria-label": `${label} ${name}` });
  const interrupt = button("Interrupt", () =>
    post("/api/interrupt", { name }).then(() => toast(`Interrupted ${name}`)),
  );
  const pause = button("Pause", (confirm) => {
    if (pauseLabel() === "Restart fresh") return restartFresh(agent);
    return pauseLabel() === "Resume" ? resumeAgent(agent, confirm) : post("/api/pause", { name });
  });
  const restart = button("Restart", (confirm) => restartAgent(agent, confirm));
  const expand = button("Expand", () => {
    const expanded = element.classList.toggle("expanded");
    relabel(expand, expanded ? "Shrink" : "Expand");
    screen.tabIndex = expanded ? 0 : -1;
    element.scrollIntoView({ block: "nearest" });
  });
  const element = h(
    "article",
    { class: "card agent", "data-name": name, "aria-label": name },
    h("header", null, h("h3", { class: "clip" }, name), role, state, age),
    facts,
    reason,
    screen,
    h(
      "footer",
      null,
      button("Message", () => address(name)),
      interrupt,
      pause,
      restart,
      expand,
    ),
  );

  /** @param {HTMLElement} control @param {string} label */
  function relabel(control, label) {
    setText(control, label);
    control.ariaLabel = `${label} ${name}`;
  }

  /** One button pauses the queue, or lifts what holds it. */
  function pauseLabel() {
    const action = actionOf(agent);
    if (action === "fresh" || agent.context.full) return "Restart fresh";
    return action === "resume" || agent.held ? "Resume" : "Pause";
  }

  function tick() {
    setText(age, duration(Date.now() - Date.parse(agent.since)));
  }

  function showFacts() {
    const { context, restarts } = agent;
    const parts = [
      agent.node && `node ${agent.node}`,
      `${agent.queued} queued`,
      totalTokens && `${count(totalTokens)} tokens`,
      context.window && `context ${Math.round((100 * context.tokens) / context.window)}%`,
      agent.message && `on ${agent.message}`,
      restarts && (restarts === 1 ? "1 restart" : `${restarts} restarts`),
    ];
    setText(facts, parts.filter(Boolean).join(" · "));
  }

  /** @param {Agent} next */
  function update(next) {
    agent = next;
    element.dataset.state = agent.state;
    element.classList.toggle("needs", agent.needs_person);
    element.style.setProperty("--state", `var(--${agent.needs_person ? "warn" : tone(agent.state)})`);
    const facts = [agent.role !== name && agent.role, agent.plugin, agent.sandbox && "confined"];
    setText(role, facts.filter(Boolean).join(" · "));
    fill(state, agent.paused && badge("paused"), badge(agent.state));
    why.title = reasonText(agent);
    fill(why, agent.needs_person && h("strong", null, "Needs you: "), reasonContent(agent, why.title));
    reason.hidden = !why.textContent;
    controls.update(agent);
    const action = actionOf(agent);
    relabel(pause, pauseLabel());
    pause.classList.toggle("primary", action === "resume" || action === "fresh");
    restart.classList.toggle("primary", action === "restart");
    pause.dataset.about = agent.interrupted;
    if (agent.message) interrupt.dataset.about = agent.message;
    showFacts();
    tick();
  }

  /** @param {number} tokens */
  function setTokens(tokens) {
    totalTokens = tokens;
    showFacts();
  }

  return { name, element, update, tick, setTokens, draw: screenRenderer(rows) };
}
