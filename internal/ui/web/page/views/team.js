// The team at a glance: who needs a person, every agent's card, and the latest messages.

import { get } from "../lib/api.js";
import { fill, h, notice, setChildren, useStyle, withCode } from "../lib/dom.js";
import { exchange } from "../lib/exchange.js";
import { followMessages } from "../lib/feed.js";
import { clock, tone } from "../lib/format.js";
import { elements, keyed } from "../lib/keyed.js";
import { subscribe, teamPlaceholder } from "../lib/live.js";
import { coalesce, whenPointerIdle } from "../lib/throttle.js";
import { approvals } from "./team-approvals.js";
import { card } from "./team-card.js";
import { composer } from "./team-composer.js";
import { nodeList } from "./team-nodes.js";
import { streamVisibleScreens } from "./team-screens.js";

/** @typedef {import("../lib/types.js").Team} Team */
/** @typedef {import("../lib/types.js").Agent} Agent */
/** @typedef {import("../lib/types.js").Message} Message */

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  await useStyle("/views/team.css");
  if (signal.aborted) return;
  const compose = composer(signal);
  root.append(
    h("h1", { class: "visually-hidden" }, "Team"),
    h("div", { class: "side" }, approvals(root, signal), compose.element, latest(signal)),
    members(root, compose.address, signal),
  );
}

/**
 * @param {HTMLElement} root
 * @param {(name: string) => void} address
 * @param {AbortSignal} signal
 */
function members(root, address, signal) {
  const summary = h("div", { class: "row summary" });
  const problems = h("div", { class: "stack problems" });
  const grid = h("div", { class: "cards" }, notice("loading", "Loading…"));
  const cardsOf = keyed(
    (/** @type {Agent} */ agent) => agent.name,
    (agent) => card(agent, address),
  );
  const watch = streamVisibleScreens(signal);
  /** @type {ReturnType<typeof card>[]} */
  let cards = [];
  /** @type {HTMLElement[]} */
  let banners = [];
  const nodeRows = nodeList();
  /** @type {Team["nodes"]} */
  let nodes = [];

  const empty = notice("empty", "The team has no agents yet. Add one to .crux/config.yaml, and run `crux reload`.");
  const unknown = notice("empty", "The agents show here again as soon as the team answers.");
  let offline = false;
  // While a pointer is over the cards, even at rest, they keep their order.
  let isPointerOver = false;
  const render = () => {
    fill(problems, banners);
    nodeRows.show(nodes);
    const wanted = elements(cards);
    const staying = isPointerOver ? [...grid.children].filter((child) => wanted.some((card) => card === child)) : [];
    setChildren(grid, cards.length ? [...new Set([...staying, ...wanted])] : [offline ? unknown : empty]);
    watch(cards);
  };
  const renderLater = whenPointerIdle(root, render, signal);
  grid.addEventListener("pointerenter", () => (isPointerOver = true));
  grid.addEventListener("pointerleave", () => {
    isPointerOver = false;
    renderLater();
  });

  const countTokens = coalesce(
    async () => {
      /** @type {{agent: string, tokens: number}[]} */
      const totals = await get("/api/pace", {}, signal).catch(() => []); // the next status tries again
      for (const { agent, tokens } of totals) cards.find((card) => card.name === agent)?.setTokens(tokens);
    },
    1000,
    signal,
  );

  /** @param {Team} team */
  function show(team) {
    const first = !cards.length;
    offline = false;
    cards = cardsOf(team.agents.toSorted((a, b) => Number(b.needs_person) - Number(a.needs_person)));
    banners = bannersOf(team);
    nodes = team.nodes;
    fill(summary, stateCounts(team.agents));
    if (first) render();
    else renderLater();
    countTokens();
  }
  subscribe("status", show, signal);

  /** @param {string} reason why the team is offline; its last state is then removed, as it may be out of date */
  function clear(reason) {
    if (!reason) return;
    offline = true;
    cards = cardsOf([]);
    banners = [];
    nodes = [];
    fill(summary);
    render();
  }
  subscribe("offline", clear, signal);

  const ticking = setInterval(() => {
    for (const card of cards) card.tick();
  }, 1000);
  signal.addEventListener("abort", () => clearInterval(ticking));
  return h("section", { class: "stack members", "aria-label": "Agents" }, summary, problems, nodeRows.element, grid);
}

/** @param {Agent[]} agents */
function stateCounts(agents) {
  const states = agents.map((agent) => agent.state).sort();
  const queued = agents.reduce((sum, agent) => sum + agent.queued, 0);
  /** @param {string} state */
  const counted = (state) => `${states.filter((other) => other === state).length} ${state.replace("_", " ")}`;
  return [
    h("h2", null, agents.length === 1 ? "1 agent" : `${agents.length} agents`),
    [...new Set(states)].map((state) => h("span", { class: `badge ${tone(state)}` }, counted(state))),
    queued > 0 && h("span", { class: "badge" }, `${queued} queued`),
  ];
}

/** @param {Team} team */
function bannersOf({ problems, pending, notices }) {
  const recent = notices.filter((event) => Date.now() - Date.parse(event.time) < 10 * 60_000).slice(-2);
  const reload = "Team file changed, run `crux reload` to apply: ";
  return [
    ...problems.map((problem) => h("p", { class: "banner bad" }, withCode(problem))),
    ...(pending.length ? [h("p", { class: "banner info" }, withCode(reload), pending.join("; "))] : []),
    ...recent.map(({ time, agent, detail }) =>
      h("p", { class: "banner" }, withCode([clock(time), agent, detail].filter(Boolean).join(" · "))),
    ),
  ];
}

/** @param {AbortSignal} signal */
function latest(signal) {
  const last = 6;
  const clip = 280;
  const list = h("div", { class: "stack" }, teamPlaceholder(signal));
  const exchanges = keyed(
    (/** @type {Message} */ message) => message.id,
    (message) => exchange(message, clip),
  );
  /** @type {HTMLElement[]} */
  let shown = [];
  const render = whenPointerIdle(list, () => setChildren(list, shown), signal);
  /** @param {import("../lib/feed.js").Feed} feed */
  function show({ messages, error }) {
    shown = elements(exchanges(messages.slice(-last).reverse()));
    if (!shown.length) shown = [error ? notice("error", error) : notice("empty", "No messages yet.")];
    render();
  }
  followMessages({ last, clip }, show, signal);
  const title = h("h2", { class: "grow" }, "Latest");
  const head = h("div", { class: "row" }, title, h("a", { href: "#/messages" }, "All messages"));
  return h("section", { class: "card stack latest", "aria-label": "Latest messages" }, head, list);
}
