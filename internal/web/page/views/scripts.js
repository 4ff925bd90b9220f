// Settings > Agents: the connectors' Lua scripts.

import { ApiError, get, post } from "../lib/api.js";
import { actionButton, confirmDialog, h, notice, toast, useStyle } from "../lib/dom.js";
import { drafts, editor } from "../lib/editor.js";
import { field, formDialog, Split, tag } from "../lib/panel.js";

/**
 * @typedef {object} Script
 * @property {string} short_name
 * @property {string} name
 * @property {"builtin" | "user" | "project"} origin
 * @property {boolean} builtin
 * @property {string} version
 * @property {string} path
 * @property {boolean} enabled
 * @property {boolean} active
 * @property {string} error
 * @property {number} line
 */
/** @typedef {{short_name: string, backups: string[], replaces_builtin: boolean, revision: string}} Saved */

/**
 * Uploads that were refused, by file name. They wait here to be mended.
 * @type {Map<string, {source: string, fault: import("../lib/editor.js").Fault}>}
 */
const refused = new Map();

/** @type {(name: string, origin: string) => string} */
const draftKey = (name, origin) => `script ${origin} ${name}`;

/** @type {(done: string, backups: string[]) => void} */
const report = (done, backups) =>
  toast(backups.length ? `${done}. The old script is kept as ${backups.join(", ")}` : done);

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  await Promise.all([useStyle("/lib/panel.css"), useStyle("/lib/editor.css")]);
  /** @type {Script[]} */
  let scripts = [];
  const split = new Split(
    "Scripts",
    async (choice) => (choice.upload ? showUpload(choice.upload) : showScript(choice)),
    signal,
  );
  const picker = h("input", { type: "file", accept: ".lua,text/x-lua,text/plain", hidden: true });
  picker.addEventListener("change", () => upload().catch(toast));

  /** @param {string} name */
  const isBuiltIn = (name) => scripts.some((script) => script.builtin && script.short_name === name);

  function list() {
    const uploads = [...refused.keys()].map((file) => ({
      choice: { upload: file },
      content: h("span", { class: "row" }, h("strong", { class: "grow clip" }, file), tag("not saved", "bad")),
    }));
    const items = scripts.map((script) => ({
      choice: { name: script.short_name, origin: script.origin },
      content: [
        h("span", { class: "row" }, h("strong", { class: "grow clip" }, script.name), originTag(script)),
        h("span", { class: "row" }, h("code", { class: "muted grow clip" }, script.short_name), stateTags(script)),
      ],
    }));
    split.setItems([...uploads, ...items]);
  }

  /** @param {import("../lib/panel.js").Choice} [choice] what to show next, if not the same */
  async function refresh(choice) {
    scripts = await get("/api/scripts");
    list();
    if (choice) split.go(choice);
    else split.show(scripts[0] && { name: scripts[0].short_name, origin: scripts[0].origin });
  }

  /** @param {import("../lib/panel.js").Choice} choice */
  async function showScript({ name, origin }) {
    /** @returns {Promise<Script & {source: string, revision: string, warning: string}>} */
    const fetchScript = () => get("/api/scripts/source", { name, origin }, signal);
    const script = await fetchScript();
    const replaces = script.origin === "user" && isBuiltIn(name);
    const replaced = script.builtin && scripts.some((other) => other.origin === "user" && other.short_name === name);
    const toggle = async () => {
      await post(`/api/scripts/${script.enabled ? "disable" : "enable"}`, { name, origin: script.origin });
      await refresh();
    };
    return [
      h(
        "div",
        { class: "row" },
        h("h2", null, script.name),
        originTag(script),
        h("span", { class: "grow" }),
        actionButton(script.enabled ? "Disable" : "Enable", toggle),
        (replaces || replaced || (script.builtin && !script.enabled)) && actionButton("Reset", () => reset(name)),
        script.origin === "user" && actionButton("Delete", () => remove(name), { class: "danger" }),
      ),
      h("code", { class: "muted" }, script.builtin ? `${script.path}, part of crux ${script.version}` : script.path),
      script.builtin &&
        h(
          "p",
          { class: "banner warn" },
          script.warning,
          replaced && " You have such a script already: saving here overwrites it.",
        ),
      replaces &&
        script.enabled &&
        h(
          "p",
          { class: "banner info" },
          "This is used in place of the built-in script, and gets no fixes from upgrades of crux. Reset brings the built-in back.",
        ),
      editor({
        key: draftKey(name, script.origin),
        label: `${name}.lua`,
        content: { text: script.source, version: script.revision },
        fault: script.error ? script : undefined,
        read: () => fetchScript().then(({ source, revision }) => ({ text: source, version: revision })),
        write: async ({ text, version }) =>
          (await post("/api/scripts/save", { name, origin: script.origin, source: text, revision: version })).revision,
        onDraft: list,
        onSaved: async () => {
          if (script.builtin) return refresh({ name, origin: "user" });
          scripts = await get("/api/scripts");
          list();
        },
      }),
    ];
  }

  /** @param {string} file */
  function showUpload(file) {
    const waiting = refused.get(file);
    if (!waiting) return notice("empty", `Upload ${file} again to work on it.`);
    const content = { text: waiting.source, version: "" };
    let name = "";
    /** @param {import("../lib/panel.js").Choice} next */
    const leave = (next) => {
      refused.delete(file);
      drafts.delete(draftKey(file, "upload"));
      return refresh(next);
    };
    const giveUp = async () =>
      (await confirmDialog(`Give up on ${file}?`, { action: "Give up", danger: true })) && leave({});
    return [
      h(
        "div",
        { class: "row" },
        h("h2", { class: "grow" }, file),
        actionButton("Give up", giveUp, { class: "danger" }),
      ),
      h("p", { class: "muted" }, "This upload was not saved. Mend it here, and save it."),
      editor({
        key: draftKey(file, "upload"),
        label: file,
        content,
        fault: waiting.fault,
        read: async () => content,
        write: async ({ text }) => {
          name = (await post("/api/scripts/upload", { file, source: text })).short_name;
          return "";
        },
        onSaved: () => leave({ name, origin: "user" }),
      }),
    ];
  }

  async function upload() {
    const file = picker.files?.[0];
    if (!file) return;
    const source = await file.text();
    picker.value = ""; // or choosing the same file again would be no change
    const key = draftKey(file.name, "upload");
    if (
      drafts.has(key) &&
      !(await confirmDialog(`Discard your changes to ${file.name}?`, { action: "Discard", danger: true }))
    )
      return;
    drafts.delete(key);
    refused.delete(file.name);
    try {
      /** @type {Saved} */
      const saved = await post("/api/scripts/upload", { file: file.name, source });
      report(`Saved ${saved.short_name}${saved.replaces_builtin ? " in place of the built-in" : ""}`, saved.backups);
      await refresh({ name: saved.short_name, origin: "user" });
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 422) throw error;
      refused.set(file.name, { source, fault: error.body });
      await refresh({ upload: file.name });
    }
  }

  function create() {
    const name = h("input", { required: true, autofocus: true, autocapitalize: "off", spellcheck: "false" });
    formDialog(
      "New script",
      "Create",
      field("Short name", name, "What a team file calls it, such as mytool. It starts as a connector that works."),
      async () => {
        const saved = await post("/api/scripts/new", { name: name.value.trim() });
        await refresh({ name: saved.short_name, origin: "user" });
      },
    );
  }

  /** @param {string} name */
  async function remove(name) {
    const detail = `A copy of the saved script is kept.${lostDrafts([name])}`;
    if (!(await confirmDialog(`Delete ${name}?`, { detail, action: "Delete", danger: true }))) return;
    report(`Deleted ${name}`, (await post("/api/scripts/delete", { name })).backups);
    drafts.delete(draftKey(name, "user"));
    await refresh({});
  }

  /** @param {string} [name] of a built-in; without one, all are reset */
  async function reset(name) {
    const names = name ? [name] : scripts.filter((script) => script.builtin).map((script) => script.short_name);
    const what = name ?? "all built-in scripts";
    const detail = `The built-in is enabled, and your own script of the same name is removed; a copy of it is kept.${lostDrafts(names)}`;
    if (!(await confirmDialog(`Reset ${what}?`, { detail, action: "Reset", danger: true }))) return;
    report(`Reset ${what}`, (await post("/api/scripts/reset", name ? { name } : { all: true })).backups);
    for (const each of names) drafts.delete(draftKey(each, "user"));
    await refresh(name ? { name, origin: "builtin" } : {});
  }

  const title = h("h1", { class: "grow" }, h("span", { class: "muted" }, "Settings › "), "Agents");
  const actions = h(
    "div",
    { class: "row" },
    h("button", { class: "primary", onclick: create }, "New script"),
    h("button", { onclick: () => picker.click() }, "Upload"),
    actionButton("Reset all", () => reset()),
  );
  root.append(h("header", { class: "row" }, title, actions, picker), split.element);
  split.list.append(notice("loading", "Checking the scripts…"));
  await refresh();
}

/** @param {string[]} names of the user's scripts that are about to go */
function lostDrafts(names) {
  const edited = names.filter((name) => drafts.has(draftKey(name, "user")));
  return edited.length ? ` Your unsaved changes to ${edited.join(", ")} are discarded.` : "";
}

/** @param {Script} script */
function originTag({ origin }) {
  return { builtin: tag("built-in", "info"), user: tag("yours", "ok"), project: tag("project", "limit") }[origin];
}

/** @param {Script} script */
function stateTags(script) {
  return [
    drafts.has(draftKey(script.short_name, script.origin)) && tag("unsaved", "warn"),
    script.error ? tag("error", "bad") : null,
    script.enabled ? !script.active && !script.error && tag("replaced") : tag("disabled"),
  ];
}
