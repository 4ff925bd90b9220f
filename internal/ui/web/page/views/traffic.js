// Traffic: the exchanges that were recorded between agents and their models.

import { get, withQuery } from "../lib/api.js";
import { actionButton, fill, h, notice, toast, useStyle } from "../lib/dom.js";
import { clock, count } from "../lib/format.js";
import { subscribe } from "../lib/live.js";
import { Split } from "../lib/panel.js";
import { showExchange, statusTag } from "./traffic-exchange.js";

/** @typedef {import("./traffic-exchange.js").Summary} Summary */

const PAGE = 100;

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  await Promise.all([useStyle("/lib/panel.css"), useStyle("/views/traffic.css")]);
  /** @type {Summary[]} */
  let exchanges = [];
  let hasOlder = false;
  let loads = 0;
  const nodeNote = h("p", { class: "banner info", hidden: true });
  const split = new Split(
    "Exchanges",
    async ({ id }, shown) => showExchange(await get(`/api/traffic/${encodeURIComponent(id)}`, {}, shown)),
    signal,
  );
  const agent = h("select", { "aria-label": "Agent" }, h("option", { value: "" }, "All agents"));
  const har = h(
    "a",
    {
      class: "button",
      download: "traffic.har",
      title: "It holds all that the agents read: look at it before you share it",
    },
    "Export HAR",
  );
  const older = h("div", { class: "traffic-older" }, actionButton("Show older", loadOlder));

  /** @param {string[]} names */
  function updateOptions(names) {
    const known = new Set([...agent.options].map((option) => option.value));
    for (const name of new Set(names)) if (!known.has(name)) agent.append(h("option", { value: name }, name));
  }

  function list() {
    updateOptions(exchanges.map((exchange) => exchange.agent));
    har.href = withQuery("/api/traffic.har", { agent: agent.value });
    har.hidden = !exchanges.length;
    const items = exchanges.map((exchange) => ({ choice: { id: String(exchange.id) }, content: row(exchange) }));
    const whose = agent.value ? ` for ${agent.value}` : "";
    if (items.length) split.setItems(items, hasOlder ? older : undefined);
    else
      split.setItems(
        [],
        notice(
          "empty",
          `No traffic is recorded${whose}. Give an agent \`intercept: true\` in the team file, and run \`crux reload\`.`,
        ),
      );
  }

  /** @type {(params: {before?: number}) => Promise<Summary[]>} */
  const page = async (params) =>
    (await get("/api/traffic", { agent: agent.value, last: PAGE, ...params }, signal)).reverse();

  async function loadNewest() {
    const load = ++loads;
    const newest = await page({});
    if (load !== loads) return;
    // The older ones stay only if nothing is missing between them and these.
    const overlap = newest.length === PAGE ? exchanges.findIndex(({ id }) => id === newest[PAGE - 1].id) : -1;
    if (overlap < 0) hasOlder = newest.length === PAGE;
    const wasEmpty = !exchanges.length;
    exchanges = overlap < 0 ? newest : [...newest, ...exchanges.slice(overlap + 1)];
    list();
    if (wasEmpty) split.show(exchanges[0] && { id: String(exchanges[0].id) });
  }

  async function loadOlder() {
    const before = exchanges.at(-1);
    const more = await page({ before: before?.id });
    if (before !== exchanges.at(-1)) return;
    exchanges.push(...more);
    hasOlder = more.length === PAGE;
    list();
  }

  const refresh = () => loadNewest().catch((error) => signal.aborted || toast(error));
  agent.addEventListener("change", () => {
    exchanges = [];
    split.choice = {};
    refresh();
  });
  root.append(
    h(
      "header",
      { class: "row" },
      h("h1", { class: "grow" }, "Traffic"),
      agent,
      actionButton("Refresh", loadNewest),
      har,
    ),
    nodeNote,
    split.element,
  );
  har.hidden = true;
  split.list.append(notice("loading", "Loading…"));
  await loadNewest();

  // An exchange causes no event, but most are followed by an event of their agent.
  /** @type {string[]} */
  let recorded = [];
  subscribe(
    "status",
    (team) => {
      const intercepted = team.agents.filter((member) => member.intercept);
      recorded = intercepted.filter((member) => !member.node).map((member) => member.name);
      updateOptions(recorded);
      const nodes = [...new Set(intercepted.map((member) => member.node).filter(Boolean))].join(", ");
      const command = h("code", null, "crux traffic");
      fill(nodeNote, `The traffic of agents on ${nodes} is recorded there; run `, command, " on the node.");
      nodeNote.hidden = !nodes;
    },
    signal,
  );
  subscribe("events", (events) => events.some((event) => recorded.includes(event.agent ?? "")) && refresh(), signal);
}

/** @param {Summary} exchange */
function row(exchange) {
  const { tokens } = exchange;
  const sent = tokens.input + tokens.cache_read + tokens.cache_write;
  const answer = exchange.error || exchange.reply;
  return [
    h(
      "span",
      { class: "row" },
      h("strong", { class: "clip" }, exchange.agent),
      h("span", { class: "muted grow clip" }, exchange.model),
      statusTag(exchange),
    ),
    h("span", { class: "clip" }, exchange.prompt || `${exchange.method} ${exchange.url}`),
    answer && h("span", { class: "clip muted" }, `→ ${answer}`),
    h(
      "small",
      { class: "row muted" },
      h("span", { class: "grow" }, clock(exchange.started)),
      sent > 0 && `${count(sent)} in · ${count(tokens.output)} out`,
    ),
  ];
}
