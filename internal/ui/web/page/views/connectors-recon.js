// What a connector's recon found.

import { actionButton, confirmDialog, h } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { facts, fold, tag } from "../lib/panel.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {{name: string, kind?: string, description?: string, path?: string}} Tool */
/** @typedef {{id: string, project?: string, title?: string, modified?: string, messages?: number}} Session */

/**
 * @typedef {object} Recon
 * @property {boolean} authenticated
 * @property {boolean} sign_in_unknown
 * @property {{path: string, type: string, problem?: string}[]} config
 * @property {{mcp_servers: import("./connectors-mcp.js").Server[], skills: Tool[], internal_tools: Tool[]}} tools
 * @property {Session[]} sessions
 * @property {string[]} project_paths
 * @property {Record<string, unknown>} metadata
 * @property {string[]} notes
 */

/** A longer list starts folded. */
const SHORT = 8;

/** @param {import("./connectors.js").Subject} subject */
export async function reconPanel({ connector, signal, recon, reconAgain, changed, redraw }) {
  const found = await recon();
  const asking = h("span", { class: "muted", role: "status" });

  async function askAgent() {
    const detail = "This opens a read-only session, and spends tokens.";
    if (!(await confirmDialog(`Ask ${connector} for its tools?`, { detail, action: "Ask" }))) return;
    asking.textContent = "Waiting for the agent's answer…";
    try {
      await reconAgain(true);
      redraw();
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      asking.textContent = "";
    }
  }

  function again() {
    changed();
    redraw();
  }

  const hasBrokenFile = found.config.some((file) => file.problem);
  const details = Object.entries(found.metadata).map(([name, value]) => [
    name,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  return [
    h(
      "div",
      { class: "row" },
      signIn(found),
      h("span", { class: "grow" }),
      asking,
      actionButton("Run again", again),
      actionButton("Semantic recon", askAgent),
    ),
    ...found.notes.map((note) => h("p", { class: "banner warn" }, note)),
    details.length > 0 && h("div", { class: "card" }, facts(Object.fromEntries(details))),
    section(
      "MCP servers",
      found.tools.mcp_servers,
      (server) => [server.name, server.enabled ? server.transport : "disabled"],
      hasBrokenFile ? "None in the files that could be read; see above." : undefined,
    ),
    section("Config files", found.config, (file) => [file.path, file.type.replaceAll("_", " ")]),
    section("Skills", found.tools.skills, (skill) => [skill.name, skill.description ?? skill.path]),
    section(
      "Internal tools",
      found.tools.internal_tools,
      (tool) => [tool.name, tool.description],
      "Semantic recon asks the agent for them.",
    ),
    section("Sessions", found.sessions, (session) => [session.title ?? session.id, aboutSession(session)]),
    section("Projects", found.project_paths, (path) => [path]),
  ];
}

/** @param {Recon} found */
function signIn(found) {
  if (found.authenticated) return tag("signed in", "ok");
  return found.sign_in_unknown ? tag("sign-in unknown") : tag("not signed in", "warn");
}

/** @param {Session} session */
function aboutSession({ modified = "", messages, project }) {
  const when = Number.isNaN(Date.parse(modified)) ? modified : clock(modified);
  return [when, messages && `${messages} messages`, project].filter(Boolean).join(" · ");
}

/**
 * @template T
 * @param {string} title
 * @param {T[]} items
 * @param {(item: T) => (string | undefined)[]} describe gives a name, and what to say about it
 * @param {string} [hint] is shown if there are none
 */
function section(title, items, describe, hint = "None found.") {
  if (!items.length)
    return h("p", { class: "card" }, h("strong", null, title), " ", h("span", { class: "muted" }, hint));
  const rows = () =>
    items
      .map(describe)
      .map(([name, about]) => h("li", null, h("span", null, name), h("span", { class: "muted" }, about)));
  const list = () => h("ul", { class: "recon-list" }, rows());
  return h(
    "div",
    { class: "card recon-section" },
    fold([title, " ", tag(String(items.length))], list, items.length <= SHORT),
  );
}
