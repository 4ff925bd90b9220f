// One agent's card. Its size is fixed, so that no change in it moves another.

import { post } from "../lib/api.js";
import { actionButton, fill, h, setText, toast } from "../lib/dom.js";
import { badge, clock, count, duration, tone } from "../lib/format.js";
import { screenIn } from "../lib/screen.js";

/** @typedef {import("../lib/types.js").Agent} Agent */
/** @typedef {typeof import("../lib/dom.js").confirmDialog} Confirm */

/**
 * @param {Agent} first
 * @param {(name: string) => void} address turns the composer to an agent
 */
export function card(first, address) {
  const { name } = first;
  let agent = first;
  let spent = 0;
  const role = h("span", { class: "muted clip grow" });
  const state = h("span", { class: "row state" });
  const age = h("span", { class: "muted age", title: "Time in this state" });
  const facts = h("p", { class: "muted clip facts" });
  const reason = h("p", { class: "reason" });
  const rows = h("div");
  const screen = h("div", { class: "screen", role: "group", "aria-label": `Screen of ${name}`, tabindex: -1 }, rows);

  /** @param {string} label @param {(confirm: Confirm) => unknown} action */
  const button = (label, action) => actionButton(label, action, { class: "small", "aria-label": `${label} ${name}` });
  const interrupt = button("Interrupt", () =>
    post("/api/interrupt", { name }).then(() => toast(`Interrupted ${name}`)),
  );
  const pause = button("Pause", (confirm) => {
    if (agent.context.full) return post("/api/restart", { name, fresh: true });
    return agent.held ? resume(confirm) : post("/api/pause", { name });
  });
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
      button("Restart", restart),
      expand,
    ),
  );

  /** @param {HTMLElement} control @param {string} label */
  function relabel(control, label) {
    setText(control, label);
    control.ariaLabel = `${label} ${name}`;
  }

  /** @param {Confirm} confirm */
  async function resume(confirm) {
    const open = agent.interrupted;
    const detail = `That cancels ${open}, which was interrupted. A turn in its pane completes it instead.`;
    if (open && !(await confirm(`Resume ${name}?`, { detail, action: `Cancel ${open} and resume`, danger: true })))
      return;
    const { cancelled } = await post("/api/resume", { name });
    if (cancelled) toast(`Cancelled ${cancelled}`);
  }

  /** @param {Confirm} confirm */
  async function restart(confirm) {
    const detail = "A message that it is working on fails. Its queue stays.";
    if (!(await confirm(`Restart ${name}?`, { detail, action: "Restart", danger: true }))) return;
    await post("/api/restart", { name });
    toast(`Restarted ${name}`);
  }

  function tick() {
    setText(age, duration(Date.now() - Date.parse(agent.since)));
  }

  function showFacts() {
    const { context, restarts } = agent;
    const parts = [
      agent.node && `node ${agent.node}`,
      `${agent.queued} queued`,
      spent && `${count(spent)} tokens`,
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
    setText(role, [agent.role !== name && agent.role, agent.plugin].filter(Boolean).join(" · "));
    fill(state, agent.paused && badge("paused"), badge(agent.state));
    const why = [
      agent.detail,
      agent.until && `until ${clock(agent.until)}`,
      agent.draft && "has unsent text in its input",
      agent.overdue && "its turn is overdue",
    ];
    reason.title = why.filter(Boolean).join("; ");
    fill(reason, agent.needs_person && h("strong", null, "Needs you: "), reason.title);
    reason.hidden = !reason.textContent;
    relabel(pause, agent.context.full ? "Restart fresh" : agent.held ? "Resume" : "Pause");
    pause.dataset.about = agent.interrupted ?? ""; // an older supervisor does not say
    if (agent.message) interrupt.dataset.about = agent.message;
    showFacts();
    tick();
  }

  /** @param {number} tokens */
  function spend(tokens) {
    spent = tokens;
    showFacts();
  }

  return { name, element, update, tick, spend, draw: screenIn(rows) };
}
