// The parts of a view that shows a list, and beside it the item that is chosen.

import { withQuery } from "./api.js";
import { confirmDialog, fill, h, notice, setChildren, submitButton, withCode } from "./dom.js";
import { setBusy } from "./press-guard.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {Record<string, string>} Choice What is chosen, as the address's query has it. */

/**
 * Shows a loading notice in an element, and then the content or the error.
 * @param {HTMLElement} element
 * @param {AbortSignal} signal
 * @param {() => Promise<Child>} build
 * @param {string} [waiting]
 */
export async function load(element, signal, build, waiting = "Loading…") {
  const loading = notice("loading", waiting);
  if (element.contains(document.activeElement)) element.focus({ preventScroll: true });
  fill(element, loading);
  const retry = h("button", { onclick: () => load(element, signal, build, waiting) }, "Try again");
  const content = await build().catch((error) => notice("error", error, retry));
  // A later load may have overtaken this one.
  if (loading.parentNode === element && !signal.aborted) fill(element, content);
}

/** A list and its chosen item: side by side, or on a phone one at a time. */
export class Split {
  list = h("div", { class: "split-list card", tabindex: -1 });
  detail = h("div", { class: "stack", tabindex: -1 });
  /** @type {Choice} */
  choice = Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));
  /** @type {Choice} The part of the address's query that stays the same whichever item is chosen. */
  scope = {};
  #path = location.hash.split("?")[0];
  #shown = new AbortController();
  /** @type {Map<HTMLAnchorElement, Choice>} */
  #links = new Map();

  /**
   * @param {string} back labels the way back to the list on a phone
   * @param {(choice: Choice, signal: AbortSignal) => Promise<Child>} build gives the chosen item
   * @param {AbortSignal} signal
   */
  constructor(back, build, signal) {
    this.build = build;
    this.signal = signal;
    const leave = h("button", { class: "split-back small", onclick: () => this.go({}) }, `← ${back}`);
    this.element = h(
      "div",
      { class: "split" },
      this.list,
      h("div", { class: "split-detail stack" }, leave, this.detail),
    );
    signal.addEventListener("abort", () => this.#shown.abort());
  }

  /** @param {Choice} choice */
  #address(choice) {
    return withQuery(this.#path, { ...this.scope, ...choice });
  }

  get #chosen() {
    return Object.keys(this.choice).some((name) => !Object.hasOwn(this.scope, name));
  }

  /**
   * Lists the items. A row that looks the same as before stays, and so does its focus.
   * @param {{choice: Choice, content: Child}[]} items
   * @param {Element} [footer]
   */
  setItems(items, footer) {
    const before = new Map([...this.#links.keys()].map((link) => [link.hash, link]));
    this.#links.clear();
    for (const { choice, content } of items) {
      const fresh = h("a", { href: this.#address(choice) }, content);
      const link = before.get(fresh.hash) ?? fresh;
      if (link === fresh) link.addEventListener("click", (event) => this.#follow(event, choice));
      else if (link.textContent !== fresh.textContent) fill(link, [...fresh.childNodes]);
      this.#links.set(link, choice);
    }
    setChildren(this.list, [...this.#links.keys(), ...(footer ? [footer] : [])]);
    this.#mark();
  }

  /**
   * @param {MouseEvent} event
   * @param {Choice} choice
   */
  #follow(event, choice) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    this.go(choice);
  }

  /**
   * Chooses an item, without remounting the view as following a link would.
   * @param {Choice} choice
   */
  go(choice) {
    if (this.signal.aborted) return;
    history.pushState(null, "", this.#address(choice));
    this.choice = choice;
    this.show();
    (this.#chosen ? this.detail : this.list).focus({ preventScroll: true });
    this.element.closest("main")?.scrollTo(0, 0);
  }

  /**
   * Builds and shows the chosen item again.
   * @param {Choice} [first] is chosen if nothing is, and there is room beside the list
   */
  show(first) {
    if (first && !this.#chosen && matchMedia("(min-width: 761px)").matches) this.choice = first;
    this.#shown.abort();
    this.#shown = new AbortController();
    const { signal } = this.#shown;
    this.#mark();
    if (this.#chosen && !this.signal.aborted) load(this.detail, signal, () => this.build(this.choice, signal));
    else fill(this.detail);
  }

  #mark() {
    this.element.classList.toggle("chosen", this.#chosen);
    for (const [link, choice] of this.#links) {
      link.ariaCurrent = Object.entries(choice).every(([name, value]) => this.choice[name] === value) ? "true" : null;
    }
  }
}

/**
 * A part that is built when it is first opened.
 * @param {Child} title
 * @param {() => Child} build
 * @param {boolean} [open]
 */
export function fold(title, build, open = false) {
  const body = h("div", { class: "stack" }, open && build());
  const ontoggle = () => body.hasChildNodes() || fill(body, build());
  return h("details", { class: "fold", open, ontoggle }, h("summary", null, title), body);
}

/** @param {Record<string, Child>} pairs named values, of which the empty ones are left out */
export function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value || value === 0);
  return h(
    "dl",
    { class: "facts" },
    known.map(([name, value]) => h("div", null, h("dt", null, name), h("dd", null, value))),
  );
}

/** @type {(text: string, tone?: string) => HTMLElement} */
export const tag = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

/** @type {(label: string, control: HTMLElement, hint?: string) => HTMLElement} */
export const field = (label, control, hint) =>
  h("label", { class: "field" }, label, control, hint && h("small", { class: "muted" }, hint));

/**
 * Shows a form until it has been submitted successfully, or cancelled.
 * @param {string} title
 * @param {string} action labels its button
 * @param {Child} fields
 * @param {() => Promise<unknown>} submit
 */
export function formDialog(title, action, fields, submit) {
  const problem = h("p", { class: "banner bad", role: "alert", hidden: true });
  const button = submitButton(action);
  let touched = false;

  /** @param {Event} event */
  async function oncancel(event) {
    event.preventDefault();
    if (!touched || (await confirmDialog("Discard what you have entered?", { action: "Discard", danger: true })))
      dialog.close();
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (button.ariaBusy) return;
    setBusy(button, true);
    try {
      await submit();
      dialog.close();
    } catch (error) {
      fill(problem, withCode(error));
      problem.hidden = false;
      buttons.scrollIntoView({ block: "nearest" }); // a long form would hide the problem above them
    }
    setBusy(button, false);
  }

  const buttons = h("div", { class: "row end" }, h("button", { onclick: oncancel }, "Cancel"), button);
  const form = h(
    "form",
    { class: "stack", onsubmit, oninput: () => (touched = true) },
    h("h2", null, title),
    fields,
    problem,
    buttons,
  );
  const dialog = h("dialog", { "aria-label": title, oncancel, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}
