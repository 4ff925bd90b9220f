// An agent's MCP servers, and the form that adds or changes one.

import { post } from "../lib/api.js";
import { actionButton, confirmDialog, h, notice, toast } from "../lib/dom.js";
import { facts, field, formDialog, tag } from "../lib/panel.js";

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
 */

const plain = { class: "mono", autocapitalize: "off", autocomplete: "off", spellcheck: "false" };

/** @param {Subject} subject */
export async function serversPanel(subject) {
  const servers = (await subject.recon()).tools.mcp_servers;
  const add = actionButton("Add a server", () => addServer(subject), { class: "primary" });
  if (!servers.length) return notice("empty", "It has no MCP servers.", add);
  return [h("div", { class: "row end" }, add), ...servers.map((server) => serverCard(subject, server))];
}

/**
 * @param {Subject} subject
 * @param {"add" | "set" | "remove"} verb
 * @param {object} request
 */
async function change({ connector, changed, redraw }, verb, request) {
  const { name, path, note } = await post(`/api/mcp/${verb}`, { connector, ...request });
  toast(`${{ add: "Added", set: "Changed", remove: "Removed" }[verb]} ${name} in ${path}`);
  if (note) toast(note, "error");
  changed();
  redraw();
}

/**
 * @param {Subject} subject
 * @param {Server} server
 */
function serverCard(subject, server) {
  const { name, source, enabled } = server;
  // Only Claude Code's main file holds servers for several projects.
  const target = { name, file: source, project: source.endsWith(".claude.json") ? server.project : "" };

  function edit() {
    const form = serverFields(server);
    formDialog(`Change ${name}`, "Save", form.fields, async () => {
      const changes = form.read();
      if (Object.keys(changes).length) await change(subject, "set", { ...target, server: changes });
    });
  }

  async function remove() {
    const detail = `It is taken out of ${source}, of which a backup is kept.`;
    if (await confirmDialog(`Remove ${name}?`, { detail, action: "Remove", danger: true }))
      await change(subject, "remove", target);
  }

  const buttons = h(
    "div",
    { class: "row" },
    actionButton("Edit", edit, { class: "small" }),
    actionButton(
      enabled ? "Disable" : "Enable",
      () => change(subject, "set", { ...target, server: { enabled: !enabled } }),
      { class: "small" },
    ),
    actionButton("Open file", () => subject.openFile(source), { class: "small" }),
    actionButton("Remove", remove, { class: "small danger" }),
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
    h("code", null, server.url || [server.command, ...server.args].join(" ")),
    facts({
      File: source,
      Project: server.project,
      Variables: server.env_names.join(", "),
      Headers: server.header_names.join(", "),
    }),
  );
}

/** @param {Subject} subject */
async function addServer(subject) {
  /** @type {import("./connectors-files.js").ConfigFile[]} */
  const files = await post("/api/config/list", { connector: subject.connector }, subject.signal);
  const name = h("input", { ...plain, name: "name", required: true, autofocus: true });
  const options = files.filter(({ format }) => format !== "text").map(({ path }) => h("option", null, path));
  const file = h("select", { name: "file" }, h("option", { value: "" }, "Its main file"), options);
  const form = serverFields();
  formDialog("Add an MCP server", "Add", [field("Name", name), field("File", file), ...form.fields], () =>
    change(subject, "add", { name: name.value.trim(), file: file.value, server: form.read() }),
  );
}

/**
 * Only what was changed is read back, since recon shows a server without its secrets.
 * @param {Server} [server]
 */
function serverFields(server) {
  const kind = h(
    "select",
    { name: "kind", value: server?.url ? "url" : "command" },
    h("option", { value: "command" }, "A command"),
    h("option", { value: "url" }, "A URL"),
  );
  const program = h("input", { ...plain, name: "program", value: server?.command, required: true });
  const args = h("textarea", { ...plain, name: "args", rows: 3, value: server?.args.join("\n") });
  const url = h("input", {
    ...plain,
    name: "url",
    value: server?.url,
    required: true,
    placeholder: "https://example.com/mcp",
  });
  const env = pairsField("Variables", "env", "=", server?.env_names ?? []);
  const headers = pairsField("Headers", "headers", ": ", server?.header_names ?? []);
  const local = h(
    "fieldset",
    { class: "stack mcp-fields" },
    field("Program", program),
    field("Arguments", args, "One on each line, without quotes."),
    env.fields,
  );
  const remote = h("fieldset", { class: "stack mcp-fields" }, field("URL", url), headers.fields);

  function showKind() {
    local.hidden = local.disabled = kind.value === "url";
    remote.hidden = remote.disabled = !local.hidden;
  }
  kind.addEventListener("change", showKind);
  showKind();

  function read() {
    if (kind.value === "url") return { ...(url.value !== server?.url && { url: url.value.trim() }), ...headers.read() };
    const same = program.value === server?.command && args.value === server.args.join("\n");
    return {
      ...(!same && { command: [program.value.trim(), ...args.value.split("\n").filter(Boolean)] }),
      ...env.read(),
    };
  }
  return { fields: [field("Kind", kind), local, remote], read };
}

/**
 * Names with values that the page never sees: each can be kept, dropped or set anew.
 * @param {string} label
 * @param {"env" | "headers"} name
 * @param {string} separator
 * @param {string[]} existing
 */
function pairsField(label, name, separator, existing) {
  const form = `NAME${separator}value`;
  const lines = h("textarea", { ...plain, name, rows: 2, placeholder: form });
  const kept = existing.map((value) => h("input", { type: "checkbox", checked: true, value }));

  function read() {
    /** @type {Map<string, string | null>} */
    const pairs = new Map(kept.filter((box) => !box.checked).map((box) => [box.value, null]));
    for (const [i, line] of lines.value.split("\n").entries()) {
      const at = line.indexOf(separator[0]);
      if (at > 0) pairs.set(line.slice(0, at).trim(), line.slice(at + 1).trim());
      else if (line.trim()) throw new Error(`${label}, line ${i + 1}: write it as ${form}`);
    }
    return pairs.size ? { [name]: Object.fromEntries(pairs) } : {};
  }
  const boxes =
    kept.length > 0 &&
    h(
      "div",
      { class: "row" },
      kept.map((box) => h("label", null, box, `Keep ${box.value}`)),
    );
  return { fields: [field(label, lines, "One on each line, to add it or give it a new value."), boxes], read };
}
