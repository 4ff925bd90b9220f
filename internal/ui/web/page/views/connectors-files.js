// An agent's config files. Secrets stay hidden until a file is opened for editing.

import { ApiError, post } from "../lib/api.js";
import { actionButton, fill, h, notice } from "../lib/dom.js";
import { drafts, editor } from "../lib/editor.js";
import { field, load } from "../lib/panel.js";

/** @typedef {{path: string, type: string, format: string, project: string}} ConfigFile */
/** @typedef {import("./connectors.js").Subject} Subject */

/** @param {string} path */
const draftKey = (path) => `file ${path}`;

/** @param {Subject} subject */
export async function filesPanel(subject) {
  const { connector, signal } = subject;
  /** @type {ConfigFile[]} */
  const files = await post("/api/config/list", { connector }, signal);
  if (!files.length) return notice("empty", "It has no config file yet. Most agents make one when they first run.");

  const paths = files.map((file) => file.path);
  const body = h("div", { class: "stack", tabindex: -1 });
  const value =
    paths.find((path) => path === subject.file) ?? paths.find((path) => drafts.has(draftKey(path))) ?? paths[0];
  const options = paths.map((path) => h("option", { value: path }));
  const chooser = h("select", { value }, options);
  const label = () => {
    for (const option of options)
      option.text = `${drafts.has(draftKey(option.value)) ? "(unsaved) " : ""}${option.value}`;
  };
  const open = () => load(body, signal, () => showFile(subject, chooser.value, label));
  chooser.addEventListener("change", open);
  label();
  open();
  return [field("File", chooser), body];
}

/**
 * @param {Subject} subject
 * @param {string} file
 * @param {() => void} onDraft
 */
async function showFile({ connector, signal, changed }, file, onDraft) {
  const element = h("div", { class: "stack" });
  /** @type {(reveal: boolean) => Promise<import("../lib/editor.js").Content>} */
  const read = async (reveal) => {
    const { content, version } = await post("/api/config/read", { connector, file, reveal }, signal);
    return { text: content, version };
  };
  /** @type {(content: import("../lib/editor.js").Content, fileError?: import("../lib/editor.js").FileError) => HTMLElement} */
  const edit = (content, fileError) =>
    editor({
      key: draftKey(file),
      label: file.slice(file.lastIndexOf("/") + 1),
      content,
      fileError,
      read: () => read(true),
      write: async ({ text, version }) =>
        (await post("/api/config/write", { connector, file, content: text, version })).version,
      onSaved: changed,
      onDraft,
    });
  /** @param {import("../lib/editor.js").FileError} [fileError] */
  const revealButton = (fileError) =>
    actionButton("Reveal and edit", async () => {
      fill(element, edit(await read(true), fileError));
      element.querySelector("textarea")?.focus();
    });

  try {
    const content = await read(drafts.has(draftKey(file)));
    if (content.version) return edit(content);
    const hint = h("span", { class: "muted grow" }, "What may be a secret is hidden.");
    fill(element, h("div", { class: "row" }, hint, revealButton()), h("pre", { class: "card" }, content.text));
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 422) throw error;
    fill(element, notice("error", error, revealButton(error.body)));
  }
  return element;
}
