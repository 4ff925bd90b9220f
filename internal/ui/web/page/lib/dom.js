// Building the page. A string given to anything here becomes text, never markup.

import { setBusy, signature } from "./press-guard.js";

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/** @typedef {typeof confirmDialog} Confirm */

/**
 * Makes an element. Of its props, `onNAME` is a listener, `style` an object of CSS
 * properties, `value` and `checked` are properties, and the rest attributes, which
 * false, null and undefined leave out (but "aria-NAME": false is written).
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown> | null} [props]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, props, ...children) {
  const element = document.createElement(tag);
  if (tag === "button") element.setAttribute("type", "button");
  fill(element, ...children);
  for (const [name, value] of Object.entries(props ?? {})) {
    if (value === null || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (name === "style") for (const [key, css] of Object.entries(value)) element.style.setProperty(key, css);
    else if (name === "value" || name === "checked") Object.assign(element, { [name]: value });
    else if (typeof value !== "boolean" || name.startsWith("aria-")) element.setAttribute(name, String(value));
    else element.toggleAttribute(name, value);
  }
  return element;
}

/**
 * Replaces an element's children, leaving out false, null and undefined.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  const kept = children.flat(2).filter((child) => child !== false && child !== null && child !== undefined);
  element.replaceChildren(...kept.map((child) => (child instanceof Node ? child : String(child))));
}

/**
 * Leaves unchanged text alone, so that a selection stays and nothing is read out twice.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Gives a parent these children, in this order. The one that holds the focus is
 * never moved, since a browser would take the focus from it.
 * @param {HTMLElement} parent
 * @param {Element[]} children
 */
export function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) {
    if (wanted.has(child)) continue;
    if (child.contains(document.activeElement)) parent.closest("main")?.focus({ preventScroll: true });
    child.remove();
  }
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next || (child.parentNode === parent && child.contains(document.activeElement))) {
      next = child.nextElementSibling;
    } else parent.insertBefore(child, next);
  }
}

/**
 * Turns what a text of crux's has in backticks, such as a command, into code elements.
 * @param {unknown} what a text or an error
 */
export function withCode(what) {
  const text = what instanceof Error ? what.message : String(what);
  return text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, i) => (i % 2 ? h("code", null, part) : part));
}

/**
 * A placeholder for content that is loading, empty or failed.
 * @param {"loading" | "empty" | "error"} kind
 * @param {unknown} what a text or an error
 * @param {...Child} actions
 */
export function notice(kind, what, ...actions) {
  const role = kind === "error" ? "alert" : "status";
  return h("div", { class: `notice ${kind}`, role }, h("p", null, withCode(what)), ...actions);
}

/**
 * Shows a short message in a corner. An error stays longer.
 * @param {unknown} what a text or an error
 * @param {"ok" | "error"} [kind]
 */
export function toast(what, kind = what instanceof Error ? "error" : "ok") {
  const note = h("div", { class: `toast ${kind}`, onclick: () => note.remove() }, withCode(what));
  document.getElementById("toasts")?.append(note);
  setTimeout(() => note.remove(), kind === "error" ? 10_000 : 3000);
}

/**
 * A button that ignores clicks while its action runs, and shows the action's error. press-guard.js guards it.
 * The action is given a `confirmDialog` that throws if the button has changed by the time of the yes.
 * @param {string} label
 * @param {(confirm: Confirm) => unknown} action
 * @param {Record<string, unknown>} [props]
 */
export function actionButton(label, action, props) {
  const button = h("button", { "data-about": "", ...props }, label);

  /** @type {Confirm} */
  async function confirm(question, options) {
    const before = signature(button);
    const yes = await confirmDialog(question, options);
    if (yes && signature(button) !== before)
      throw new Error("Nothing was done, since it changed while you were asked.");
    return yes;
  }

  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    setBusy(button, true);
    try {
      await action(confirm);
    } catch (error) {
      toast(error, "error");
    }
    setBusy(button, false);
  });
  return button;
}

/** @param {string} label of a form's submit button, which press-guard.js also guards */
export const submitButton = (label) => h("button", { type: "submit", class: "primary", "data-about": "" }, label);

/**
 * Asks before something that cannot be undone.
 * @param {string} question
 * @param {{detail?: string | HTMLElement, action?: string, danger?: boolean}} [options] action labels the button for yes
 * @returns {Promise<boolean>}
 */
export function confirmDialog(question, { detail, action = "OK", danger = false } = {}) {
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-label": question },
    h("h2", null, question),
    detail && h("div", { class: "muted" }, detail),
    h(
      "div",
      { class: "row end" },
      h("button", { autofocus: true, onclick: () => dialog.close() }, "Cancel"),
      actionButton(action, () => dialog.close("yes"), { class: danger ? "primary danger" : "primary" }),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/** @type {Map<string, Promise<unknown>>} */
const sheets = new Map();

/**
 * Loads a style sheet, once. It stays, so scope its rules to `.view-FILE`.
 * @param {string} href such as "/views/team.css"
 * @returns {Promise<unknown>} settles when the sheet applies
 */
export function useStyle(href) {
  const loaded =
    sheets.get(href) ??
    new Promise((done) => document.head.append(h("link", { rel: "stylesheet", href, onload: done, onerror: done })));
  sheets.set(href, loaded);
  return loaded;
}
