// An agent's MCP servers, each as a card.

import { post } from "../lib/api.js";
import { actionButton, confirmDialog, h, notice, toast } from "../lib/dom.js";
import { facts, field, formDialog, tag } from "../lib/panel.js";
import { codeInputProps, serverFields } from "./connectors-mcp-form.js";

/** @typedef {import("./connectors.js").Subject} Subject */

/**
 * @typedef {object} Server
 * @property {string} name
 * @property {string} source
 * @property {string} project
 * @property {string} transport
 * @property {string} command
 * @property {string[]} args
 * @property {string} url
 * @property {string[]} env_names
 * @property {string[]} header_names
 * @property {boolean} enabled
 * @property {{setting: string, path: string, project: string}[]} [switched_by]
 */

/**
 * A server, with what it takes to change it. Without a target it can be changed only in its file.
 * @typedef {Server & {target: object | null, env: string[], headers: string[], drops: string[]}} Entry
 */

/** @param {Subject} subject */
export async function serversPanel(subject) {
  /** @type {{servers: Entry[], problems: {path: string, error: string}[]}} */
  const { servers, problems } = await post("/api/mcp/list", { connector: subject.connector }, subject.signal);
  const add = actionButton("Add a server", () => addServer(subject), { class: "primary" });
  if (!servers.length && !problems.length) return notice("empty", "It has no MCP servers.", add);
  const banners = problems.map(({ path, error }) =>
    h(
      "div",
      { class: "banner bad row", role: "alert" },
      h("span", { class: "grow" }, error),
      actionButton("Open file", () => subject.openFile(path), { class: "small" }),
    ),
  );
  return [h("div", { class: "row end" }, add), ...banners, ...servers.map((server) => serverCard(subject, server))];
}

/** @type {(path: string, project?: string) => string} */
const describePath = (path, project) => (project ? `${path}, for the project ${project}` : path);

/** @param {string} word of a command, which is quoted if it would not read as one */
const quoted = (word) => (/^[^\s"]+$/.test(word) ? word : JSON.stringify(word));

/**
 * @param {Subject} subject
 * @param {"add" | "set" | "remove"} verb
 * @param {object} request
 */
async function change({ connector, changed, redraw }, verb, request) {
  const refresh = () => {
    changed();
    redraw();
  };
  const { name, path, project, note } = await post(`/api/mcp/${verb}`, { connector, ...request }).catch((error) => {
    if (error.status !== 409) throw error;
    refresh();
    throw new Error(`${error.message}. The list now shows what the file holds.`);
  });
  toast(`${{ add: "Added", set: "Changed", remove: "Removed" }[verb]} ${name} in ${describePath(path, project)}`);
  if (note) toast(note, "error");
  refresh();
}

/**
 * @param {Subject} subject
 * @param {Entry} server
 */
function serverCard(subject, server) {
  const { name, source, enabled, target } = server;
  const where = describePath(source, server.project);

  function edit() {
    const form = serverFields(server);
    formDialog(`Change ${name}`, "Save", [h("p", { class: "muted" }, `In ${where}`), ...form.fields], async () => {
      const changes = form.read();
      if (Object.keys(changes).length) await change(subject, "set", { ...target, server: changes });
    });
  }

  const toggle = () => change(subject, "set", { ...target, server: { enabled: !enabled } });

  async function remove() {
    const detail = `It is taken out of ${where}. A backup is kept.`;
    if (await confirmDialog(`Remove ${name}?`, { detail, action: "Remove", danger: true }))
      await change(subject, "remove", { ...target });
  }

  const buttons = h(
    "div",
    { class: "row" },
    target && actionButton("Edit", edit, { class: "small" }),
    target && actionButton(enabled ? "Disable" : "Enable", toggle, { class: "small" }),
    actionButton("Open file", () => subject.openFile(source), { class: "small" }),
    target && actionButton("Remove", remove, { class: "small danger" }),
  );
  return h(
    "section",
    { class: "card stack mcp-server", "aria-label": name },
    h(
      "div",
      { class: "row" },
      h("h3", null, name),
      server.transport && tag(server.transport, "info"),
      !enabled && tag("disabled"),
      h("span", { class: "grow" }),
      buttons,
    ),
    h("code", null, server.command ? [server.command, ...server.args].map(quoted).join(" ") : server.url),
    facts({
      File: source,
      Project: server.project,
      Variables: server.env_names.join(", "),
      Headers: server.header_names.join(", "),
      [enabled ? "Enabled by" : "Disabled by"]: server.switched_by
        ?.map((by) => `${by.setting} in ${describePath(by.path, by.project)}`)
        .join("; "),
    }),
  );
}

/** @param {Subject} subject */
async function addServer(subject) {
  /** @type {import("./connectors-files.js").ConfigFile[]} */
  const files = await post("/api/config/list", { connector: subject.connector }, subject.signal);
  const name = h("input", { ...codeInputProps, name: "name", required: true, autofocus: true });
  const options = files.filter(({ format }) => format !== "text").map(({ path }) => h("option", null, path));
  const file = h("select", { name: "file" }, h("option", { value: "" }, "Its main file"), options);
  const form = serverFields();
  formDialog("Add an MCP server", "Add", [field("Name", name), field("File", file), ...form.fields], () =>
    change(subject, "add", { name: name.value.trim(), file: file.value, server: form.read() }),
  );
}
