// The fields of an MCP server. Only what was changed is read back, since the page
// knows a server without its secrets, and the file may have changed meanwhile.

import { h } from "../lib/dom.js";
import { normalizeLineEnds, withLineEnds } from "../lib/line-ends.js";
import { field } from "../lib/panel.js";

export const codeInputProps = { class: "mono", autocapitalize: "off", autocomplete: "off", spellcheck: "false" };

/** @param {import("./connectors-mcp.js").Entry} [server] */
export function serverFields(server) {
  const firstKind = server && !server.command ? "url" : "command";
  const kind = h(
    "select",
    { name: "kind", value: firstKind },
    h("option", { value: "command" }, "A command"),
    h("option", { value: "url" }, "A URL"),
  );
  const program = lineField("Program", "program", server?.command);
  const args = argumentsField(server?.args ?? []);
  const url = lineField("URL", "url", server?.url, "https://example.com/mcp");
  const env = pairsField("Variables", "env", "=", server?.env ?? []);
  const headers = pairsField("Headers", "headers", ": ", server?.headers ?? []);
  const local = h("fieldset", { class: "stack mcp-fields" }, program.fields, args.fields, env.fields);
  const remote = h("fieldset", { class: "stack mcp-fields" }, url.fields, headers.fields);
  const drop = h("input", { type: "checkbox", name: "drop", required: true });
  const loss = h(
    "label",
    { class: "banner warn" },
    drop,
    `Delete ${server?.drops.join(", ")}, which this kind cannot have`,
  );

  function showKind() {
    local.hidden = local.disabled = kind.value === "url";
    remote.hidden = remote.disabled = !local.hidden;
    loss.hidden = drop.disabled = kind.value === firstKind || !server?.drops.length;
  }
  kind.addEventListener("change", showKind);
  showKind();

  function read() {
    const parts = kind.value === "url" ? [url, headers] : [program, args, env];
    return Object.assign({}, ...parts.map((part) => part.read()), !drop.disabled && { drop: drop.checked });
  }
  return { fields: [field("Kind", kind), local, remote, loss], read };
}

/**
 * @param {string} label
 * @param {string} name
 * @param {string} [value]
 * @param {string} [placeholder]
 */
function lineField(label, name, value, placeholder) {
  const input = h("input", { ...codeInputProps, name, value, placeholder, required: true });
  const first = input.value;
  return { fields: field(label, input), read: () => input.value !== first && { [name]: input.value.trim() } };
}

/**
 * A box for each argument, since one may be empty or have several lines. One that is
 * left as it is goes back as its index, so a masked one is kept.
 * @param {string[]} existing
 */
function argumentsField(existing) {
  /** @type {Map<Element, () => string | number>} */
  const readers = new Map();
  const list = h("div", { class: "stack mcp-args" });
  const add = h("button", { class: "small", onclick: () => addAfter(list.lastElementChild) }, "Add an argument");

  /** @param {number} [index] among the existing ones */
  function row(index) {
    const before = index === undefined ? "" : existing[index];
    const box = h("textarea", {
      ...codeInputProps,
      name: "arg",
      value: before,
      placeholder: "(empty)",
      "aria-label": "Argument",
    });
    const fit = () => box.setAttribute("rows", String(Math.min(box.value.split("\n").length, 6)));
    box.addEventListener("input", fit);
    fit();
    box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      addAfter(element);
    });
    /** @type {HTMLElement} */
    const element = h(
      "div",
      { class: "row" },
      box,
      button("↑", "Move the argument up", () => element.previousElementSibling?.before(element), box),
      button("×", "Remove the argument", () => element.remove(), add),
    );
    readers.set(element, () =>
      index !== undefined && box.value === normalizeLineEnds(before) ? index : withLineEnds(before, box.value),
    );
    return element;
  }

  /** @type {(sign: string, label: string, change: () => void, next: HTMLElement) => HTMLElement} */
  function button(sign, label, change, next) {
    const onclick = () => {
      change();
      list.dispatchEvent(new Event("input", { bubbles: true }));
      next.focus();
    };
    return h("button", { class: "small", "aria-label": label, title: label, "data-about": "", onclick }, sign);
  }

  /** @param {Element | null} previous */
  function addAfter(previous) {
    const element = row();
    list.insertBefore(element, previous?.nextSibling ?? null);
    element.querySelector("textarea")?.focus();
  }

  function read() {
    const args = [...list.children].map((element) => readers.get(element)?.());
    return (args.length !== existing.length || args.some((arg, i) => arg !== i)) && { args };
  }

  list.append(...existing.map((_, index) => row(index)));
  const hint = h("small", { class: "muted" }, "One in each box, without quotes. Shift-Enter breaks a line.");
  const group = { class: "stack mcp-args", role: "group", "aria-label": "Arguments" };
  return { fields: h("div", group, "Arguments", list, hint, h("div", null, add)), read };
}

/**
 * A field for names whose values the page never sees. Each can be kept, removed or given a new value.
 * @param {string} label
 * @param {"env" | "headers"} name
 * @param {string} separator
 * @param {string[]} existing
 */
function pairsField(label, name, separator, existing) {
  const form = `NAME${separator}value`;
  const lines = h("textarea", { ...codeInputProps, name, rows: 2, placeholder: form });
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
