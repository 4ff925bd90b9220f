// Connectors: which agents are installed, what each is set up with, and a chat with one.

import { get, post, withQuery } from "../lib/api.js";
import { actionButton, h, notice, useStyle } from "../lib/dom.js";
import { subscribe } from "../lib/live.js";
import { facts, load, Split, tag } from "../lib/panel.js";
import { chatPanel } from "./connectors-chat.js";
import { filesPanel } from "./connectors-files.js";
import { serversPanel } from "./connectors-mcp.js";
import { reconPanel } from "./connectors-recon.js";

/** @typedef {{short_name: string, name: string, available: boolean, process_path: string, version: string, error: string}} Fingerprint */
/** @typedef {import("./connectors-recon.js").Recon} Recon */

/**
 * What a tab is given.
 * @typedef {object} Subject
 * @property {string} connector
 * @property {string} file the config file that is chosen, if any
 * @property {AbortSignal} signal
 * @property {() => Promise<Recon>} recon
 * @property {(semantic?: boolean) => Promise<Recon>} reconAgain
 * @property {() => void} changed marks the last recon as out of date
 * @property {() => void} redraw
 * @property {(file: string) => void} openFile
 */

/** @type {Record<string, {label: string, panel: (subject: Subject) => Promise<import("../lib/dom.js").Child>}>} */
const tabs = {
  recon: { label: "Recon", panel: reconPanel },
  mcp: { label: "MCP servers", panel: serversPanel },
  files: { label: "Config files", panel: filesPanel },
  chat: { label: "Chat", panel: chatPanel },
};

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  await Promise.all(["/lib/panel.css", "/lib/editor.css", "/views/connectors.css"].map(useStyle));
  /** @type {Fingerprint[]} */
  let found = [];
  /** @type {Map<string, Recon>} */
  const recons = new Map();
  const split = new Split("Connectors", showConnector, signal);
  const { node = "" } = split.choice;
  split.scope = { node };

  /** @param {boolean} fresh */
  async function scan(fresh) {
    found = await get("/api/scan", { fresh: fresh && 1, node });
    found.sort((a, b) => Number(b.available) - Number(a.available));
    const none = notice(
      "empty",
      "Every connector is disabled.",
      h("a", { href: "#/settings/agents" }, "Enable one in the settings"),
    );
    split.setItems(
      found.map((one) => ({ choice: { name: one.short_name }, content: row(one) })),
      found.length ? undefined : none,
    );
    split.show(found[0] && { name: found[0].short_name });
  }

  /**
   * @param {import("../lib/panel.js").Choice} choice
   * @param {AbortSignal} shown
   */
  async function showConnector({ name, tab, file = "" }, shown) {
    const fingerprint = found.find((one) => one.short_name === name);
    if (!fingerprint) return notice("empty", `No enabled connector is named ${name}.`);
    const current = Object.hasOwn(tabs, tab) && !node ? tab : "recon";
    const body = h("div", { class: "stack", tabindex: -1 });
    const reconAgain = async (semantic = false) => {
      /** @type {Recon} */
      const result = await post("/api/recon", { connector: name, semantic, node }, shown);
      recons.set(name, result);
      return result;
    };
    /** @type {Subject} */
    const subject = {
      connector: name,
      file,
      signal: shown,
      recon: async () => recons.get(name) ?? reconAgain(),
      reconAgain,
      changed: () => recons.delete(name),
      redraw: () => load(body, shown, () => tabs[current].panel(subject)),
      openFile: (path) => split.go({ name, tab: "files", file: path }),
    };
    subject.redraw();
    const buttons = Object.entries(tabs).map(([key, { label }]) =>
      h(
        "button",
        { "aria-current": key === current ? "true" : null, onclick: () => split.go({ name, tab: key }) },
        label,
      ),
    );
    return [
      h("div", { class: "row" }, h("h2", null, fingerprint.name), availability(fingerprint)),
      facts({
        Connector: h("code", null, name),
        Version: fingerprint.version,
        Program: fingerprint.process_path && h("code", null, fingerprint.process_path),
      }),
      fingerprint.error ? h("p", { class: "banner bad" }, fingerprint.error) : null,
      node
        ? h("p", { class: "muted" }, `To chat with it or change its files, use crux on ${node}.`)
        : h("nav", { class: "connector-tabs", "aria-label": fingerprint.name }, buttons),
      body,
    ];
  }

  root.append(
    h(
      "header",
      { class: "row" },
      h("h1", { class: "grow" }, "Connectors"),
      machines(node, signal),
      actionButton("Scan again", () => scan(true)),
    ),
    split.element,
  );
  split.list.append(notice("loading", "Looking for agents…"));
  // If a node is offline, the view must still show, so that another machine can be chosen.
  await scan(false).catch((error) => split.setItems([], notice("error", error)));
}

/**
 * The menu for the machine whose agents are shown, in a team with nodes.
 * @param {string} chosen
 * @param {AbortSignal} signal
 */
function machines(chosen, signal) {
  const onchange = () => location.assign(withQuery("#/connectors", { node: select.value }));
  const select = h("select", { "aria-label": "Machine", onchange }, h("option", { value: "" }, "This machine"));
  /** @param {string[]} names */
  function updateOptions(names) {
    const known = [...select.options].map((option) => option.value);
    for (const name of names) if (!known.includes(name)) select.append(h("option", { value: name }, `Node ${name}`));
    select.hidden = select.options.length < 2;
  }
  updateOptions([chosen]);
  select.value = chosen;
  subscribe("status", ({ nodes = [] }) => updateOptions(nodes.map((node) => node.name)), signal);
  return select;
}

/** @param {Fingerprint} fingerprint */
function availability({ available, error }) {
  if (error) return tag("error", "bad");
  return available ? tag("available", "ok") : tag("not found");
}

/** @param {Fingerprint} one */
function row(one) {
  return [
    h("span", { class: "row" }, h("strong", { class: "grow clip" }, one.name), availability(one)),
    h(
      "span",
      { class: "row muted" },
      h("code", { class: "grow clip" }, one.short_name),
      h("code", { class: "clip" }, one.version),
    ),
  ];
}
