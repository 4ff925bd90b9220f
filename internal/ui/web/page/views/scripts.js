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
/** @typedef {{short_name: string, path: string, backups: string[], replaces_builtin: boolean, revision: string}} Saved */

/**
 * Uploads that were refused, by file name. They wait here to be fixed.
 * @type {Map<string, {source: string, fileError: import("../lib/editor.js").FileError}>}
 */
const refused = new Map();

/** @type {(path: string) => string} */
const draftKey = (path) => `script ${path}`;

/** @type {(file: string) => string} */
const uploadKey = (file) => `upload ${file}`;

/** @type {(path: string) => string} */
const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);

/**
 * Two files may have one short name, so a script is named by its path.
 * @param {{short_name: string, origin?: string, path: string}} script
 */
const choiceOf = ({ short_name, origin = "user", path }) => ({ name: short_name, origin, path });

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

  /** @param {string} name */
  const ownOf = (name) => scripts.filter((script) => script.origin === "user" && script.short_name === name);

  function list() {
    const uploads = [...refused.keys()].map((file) => ({
      choice: { upload: file },
      content: h("span", { class: "row" }, h("strong", { class: "grow clip" }, file), tag("not saved", "bad")),
    }));
    const items = scripts.map((script) => ({
      choice: choiceOf(script),
      content: [
        h("span", { class: "row" }, h("strong", { class: "grow clip" }, script.name), originTag(script)),
        h("span", { class: "row" }, h("code", { class: "muted grow clip" }, nameAndFile(script)), stateTags(script)),
      ],
    }));
    split.setItems([...uploads, ...items]);
  }

  /** @param {import("../lib/panel.js").Choice} [choice] the item to show next; without it, the current one */
  async function refresh(choice) {
    scripts = await get("/api/scripts");
    list();
    if (choice) split.go(choice);
    else split.show(scripts[0] && choiceOf(scripts[0]));
  }

  /** @param {import("../lib/panel.js").Choice} choice */
  async function showScript({ name, origin, path }) {
    /** @returns {Promise<Script & {source: string, revision: string, warning: string}>} */
    const fetchScript = (/** @type {Record<string, string>} */ which) => get("/api/scripts/source", which, signal);
    const script = await fetchScript({ name, origin, path });
    const chosen = choiceOf(script);
    let savedAs = chosen;
    const replaces = script.origin === "user" && isBuiltIn(name);
    const replaced = script.builtin && ownOf(name).length > 0;
    const toggle = async () => {
      await post(`/api/scripts/${script.enabled ? "disable" : "enable"}`, chosen);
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
        script.origin === "user" && actionButton("Delete", () => remove(script), { class: "danger" }),
      ),
      h("code", { class: "muted" }, script.builtin ? `${script.path}, part of crux ${script.version}` : script.path),
      script.builtin &&
        h(
          "p",
          { class: "banner warn" },
          script.warning,
          replaced && " You have such a script already: saving here asks whether to replace it.",
        ),
      replaces &&
        script.enabled &&
        h(
          "p",
          { class: "banner info" },
          "This is used in place of the built-in script, and gets no fixes from upgrades of crux. Reset brings the built-in back.",
        ),
      editor({
        key: draftKey(script.path),
        label: fileName(script.path),
        content: { text: script.source, version: script.revision },
        fileError: script.error ? script : undefined,
        read: () => fetchScript(chosen).then(({ source, revision }) => ({ text: source, version: revision })),
        write: async ({ text, version }) => {
          const saved = await save("/api/scripts/save", { ...chosen, source: text, revision: version });
          savedAs = choiceOf(saved);
          return saved.revision;
        },
        onDraft: list,
        onSaved: async () => {
          if (script.builtin) return refresh(savedAs);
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
    /** @type {import("../lib/panel.js").Choice} */
    let savedAs = {};
    /** @param {import("../lib/panel.js").Choice} next */
    const leave = (next) => {
      refused.delete(file);
      drafts.delete(uploadKey(file));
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
      h("p", { class: "muted" }, "This upload was not saved. Fix it here, and save it."),
      editor({
        key: uploadKey(file),
        label: file,
        content,
        fileError: waiting.fileError,
        read: async () => content,
        write: async ({ text }) => {
          savedAs = choiceOf(await save("/api/scripts/upload", { file, source: text }));
          return "";
        },
        onSaved: () => leave(savedAs),
      }),
    ];
  }

  async function upload() {
    const file = picker.files?.[0];
    if (!file) return;
    const source = await file.text();
    picker.value = ""; // or choosing the same file again would be no change
    const key = uploadKey(file.name);
    if (
      drafts.has(key) &&
      !(await confirmDialog(`Discard your changes to ${file.name}?`, { action: "Discard", danger: true }))
    )
      return;
    drafts.delete(key);
    refused.delete(file.name);
    try {
      const saved = await save("/api/scripts/upload", { file: file.name, source });
      toast(`Saved ${saved.short_name}${saved.replaces_builtin ? " in place of the built-in" : ""}`);
      await refresh(choiceOf(saved));
    } catch (error) {
      if (!(error instanceof ApiError) || !(error.status === 422 || error.body.taken)) throw error;
      refused.set(file.name, { source, fileError: error.body });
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
        await refresh(choiceOf(saved));
      },
    );
  }

  /** @param {Script} script */
  async function remove(script) {
    const { short_name: name, path } = script;
    const detail = `That removes ${path}. A copy of it is kept.${lostDrafts([path])}`;
    if (!(await confirmDialog(`Delete ${name}?`, { detail, action: "Delete", danger: true }))) return;
    report(`Deleted ${fileName(path)}`, (await post("/api/scripts/delete", choiceOf(script))).backups);
    drafts.delete(draftKey(path));
    await refresh({});
  }

  /** @param {string} [name] of a built-in; without one, all are reset */
  async function reset(name) {
    scripts = await get("/api/scripts");
    const builtIns = scripts.filter((script) => script.builtin && (!name || script.short_name === name));
    const paths = builtIns.flatMap((script) => ownOf(script.short_name)).map((script) => script.path);
    const what = name ?? "all built-in scripts";
    const removal = paths.length ? `removes ${paths.join(" and ")}. A copy is kept` : "removes no script of yours";
    const detail = `That enables the built-in, and ${removal}.${lostDrafts(paths)}`;
    if (!(await confirmDialog(`Reset ${what}?`, { detail, action: "Reset", danger: true }))) return;
    report(`Reset ${what}`, (await post("/api/scripts/reset", { name, all: !name, paths })).backups);
    for (const path of paths) drafts.delete(draftKey(path));
    await refresh(name ? choiceOf(builtIns[0]) : {});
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

/**
 * Saves a script, and asks first if that would replace another of the user's.
 * @param {string} route
 * @param {object} request
 * @returns {Promise<Saved>}
 */
async function save(route, request) {
  try {
    return await post(route, request);
  } catch (error) {
    if (!(error instanceof ApiError && error.body.taken)) throw error;
    const replace = /** @type {{name: string, path: string}} */ (error.body.taken);
    const detail = `That replaces ${replace.path}. A copy of it is kept.${lostDrafts([replace.path])}`;
    if (!(await confirmDialog(`Replace your script ${replace.name}?`, { detail, action: "Replace", danger: true })))
      throw new ApiError(error.status, { ...error.body, error: `Not saved: ${error.message}` });
    const saved = await post(route, { ...request, replace });
    drafts.delete(draftKey(replace.path));
    report(`Replaced ${fileName(saved.path)}`, saved.backups);
    return saved;
  }
}

/** @param {string[]} paths of the user's scripts that are about to go */
function lostDrafts(paths) {
  const edited = paths.filter((path) => drafts.has(draftKey(path))).map(fileName);
  return edited.length ? ` Your unsaved changes to ${edited.join(", ")} are discarded.` : "";
}

/** @param {Script} script */
function nameAndFile({ short_name: name, path }) {
  return fileName(path) === `${name}.lua` ? name : `${name} in ${fileName(path)}`;
}

/** @param {Script} script */
function originTag({ origin }) {
  return { builtin: tag("built-in", "info"), user: tag("yours", "ok"), project: tag("project", "limit") }[origin];
}

/** @param {Script} script */
function stateTags(script) {
  return [
    drafts.has(draftKey(script.path)) && tag("unsaved", "warn"),
    script.error ? tag("error", "bad") : null,
    script.enabled ? !script.active && !script.error && tag("replaced") : tag("disabled"),
  ];
}
