// An editor for a file, with line numbers, that shows an error at its line.
// Unsaved text outlives its view, and the browser asks before the page is left with any.

import { ApiError } from "./api.js";
import { actionButton, confirmDialog, fill, h, setText, toast } from "./dom.js";
import { normalizeLineEnds, withLineEnds } from "./line-ends.js";
import { fold } from "./panel.js";

/** @typedef {{text: string, version: string}} Content */
/** @typedef {{error: string, line?: number}} FileError */

/**
 * @typedef {object} Source
 * @property {string} key identifies its draft
 * @property {string} label
 * @property {Content} content
 * @property {() => Promise<Content>} read
 * @property {(content: Content) => Promise<string>} write saves if the file still has that version, and returns the new one
 * @property {() => unknown} [onSaved]
 * @property {() => unknown} [onDraft] is called when a draft starts or ends
 * @property {FileError} [fileError]
 */

/**
 * Unsaved texts, each with the content that it started from.
 * @type {Map<string, {text: string, base: Content}>}
 */
export const drafts = new Map();

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

/** @param {Source} source */
export function editor({ key, label, content, read, write, onSaved, onDraft, fileError }) {
  let base = drafts.get(key)?.base ?? content;
  const code = codeArea(label, drafts.get(key)?.text ?? content.text);
  const { area } = code;
  const state = h("span", { class: "muted grow", role: "status" });
  const conflict = h("div", { class: "stack", hidden: true });
  const saveButton = actionButton("Save", () => save(base.version), { class: "primary", title: "Ctrl-S" });
  const discardButton = actionButton("Discard changes", discard);

  function syncDraft() {
    const hadDraft = drafts.has(key);
    const hasDraft = area.value !== normalizeLineEnds(base.text);
    if (hasDraft) drafts.set(key, { text: area.value, base });
    else drafts.delete(key);
    setText(state, hasDraft ? "Unsaved changes" : "");
    discardButton.hidden = !hasDraft;
    if (hadDraft !== hasDraft) onDraft?.();
  }

  /** @param {string} version */
  async function save(version) {
    // Saving a built-in script as it is would only cut it off from upgrades.
    if (base.version && version === base.version && !drafts.has(key)) return toast("There is nothing to save");
    const text = withLineEnds(base.text, area.value);
    try {
      base = { text, version: await write({ text, version }) };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const current = error.status === 409 ? await read().catch(() => undefined) : undefined;
      if (current && current.version !== version) showConflict(current);
      else code.showError(error.body, true);
      return;
    }
    resetState();
    toast(`Saved ${label}`);
    await onSaved?.();
  }

  async function discard() {
    if (!(await confirmDialog(`Discard your changes to ${label}?`, { action: "Discard", danger: true }))) return;
    base = await read().catch(() => base);
    code.setText(base.text);
    resetState();
    area.focus();
  }

  function resetState() {
    if (conflict.contains(document.activeElement)) area.focus();
    conflict.hidden = true;
    code.showError();
    syncDraft();
  }

  /** @param {Content} current */
  function showConflict(current) {
    code.showError();
    conflict.hidden = false;
    fill(
      conflict,
      h(
        "p",
        { class: "banner warn", role: "alert" },
        `${label} has changed since you opened it, so nothing was saved. Your text is still below.`,
      ),
      fold("The file as it is now", () => h("pre", { class: "card editor-theirs", tabindex: 0 }, current.text)),
      h(
        "div",
        { class: "row" },
        actionButton("Overwrite it with my text", () => save(current.version), { class: "danger" }),
      ),
    );
  }

  area.addEventListener("input", syncDraft);
  area.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    saveButton.click();
  });
  syncDraft();
  // An error in the saved file need not be at the same line in a draft.
  code.showError(fileError && drafts.has(key) && base.version ? { error: fileError.error } : fileError);
  return h(
    "div",
    { class: "stack editor" },
    conflict,
    code.element,
    h("div", { class: "row split-actions" }, state, discardButton, saveButton),
  );
}

/**
 * @param {string} label
 * @param {string} text
 */
function codeArea(label, text) {
  const plain = { spellcheck: "false", autocapitalize: "off", autocorrect: "off", autocomplete: "off", wrap: "off" };
  const area = h("textarea", { "aria-label": label, "aria-describedby": "editor-error", ...plain });
  const numbers = h("pre", { class: "editor-numbers", "aria-hidden": true });
  const stripe = h("div", { class: "editor-stripe", hidden: true });
  const message = h("p", { id: "editor-error", class: "banner bad", role: "alert", hidden: true });
  const element = h(
    "div",
    { class: "editor-code" },
    h("div", { class: "editor-text" }, stripe, numbers, area),
    message,
  );
  let lines = 0;

  function renumber() {
    const now = area.value.split("\n").length;
    if (now === lines) return;
    lines = now;
    stripe.hidden = true; // its line has moved
    numbers.textContent = Array.from({ length: lines }, (_, i) => i + 1).join("\n");
  }

  /** @param {string} value */
  function setValue(value) {
    area.value = value;
    area.setSelectionRange(0, 0);
    renumber();
  }

  /**
   * @param {FileError} [fileError] undefined clears the error
   * @param {boolean} [focus] puts the cursor on its line
   */
  function showError(fileError, focus = false) {
    const line = Math.min(fileError?.line ?? 0, lines);
    const text = fileError?.error ?? "";
    message.textContent = line ? `Line ${line}: ${text.replace(/^.*?:\d+: /, "")}` : text;
    message.hidden = !fileError;
    message.classList.toggle("at-line", line > 0);
    stripe.hidden = !line;
    area.ariaInvalid = String(Boolean(fileError));
    if (!line) return;
    element.style.setProperty("--line", String(line));
    const start = area.value.split("\n", line - 1).reduce((sum, before) => sum + before.length + 1, 0);
    area.setSelectionRange(start, start);
    if (focus) area.focus();
    // It has no size until it is on the page.
    const placed = new ResizeObserver(() => {
      if (!area.clientHeight) return;
      placed.disconnect();
      area.scrollTo(0, line * Number.parseFloat(getComputedStyle(area).lineHeight) - area.clientHeight / 3);
    });
    placed.observe(area);
  }

  // The message covers the lines under its own, so it moves aside once the person starts editing.
  for (const type of ["input", "pointerdown", "wheel"]) {
    area.addEventListener(type, () => message.classList.remove("at-line"), { passive: true });
  }
  area.addEventListener("input", renumber);
  area.addEventListener("scroll", () => element.style.setProperty("--scrolled", `${area.scrollTop}px`));
  setValue(text);
  return { element, area, showError, setText: setValue };
}
