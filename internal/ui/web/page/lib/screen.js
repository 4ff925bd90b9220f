// An agent's screen in colour.

import { h } from "./dom.js";

const basic = "282c34 f07178 98c379 e5c07b 61afef c678dd 56b6c2 d7dae0".split(" ");
const bright = "8b93a3 ff8b92 b5e890 ffd98a 8cc8ff e29bff 7fdbe6 ffffff".split(" ");

/** @param {string} colour a palette index or "#rrggbb" */
function css(colour) {
  if (colour.startsWith("#")) return colour;
  const n = Number(colour);
  if (n < 16) return `#${n < 8 ? basic[n] : bright[n - 8]}`;
  const cube = [36, 6, 1].map((step) => Math.floor((n - 16) / step) % 6).map((level) => level && 55 + level * 40);
  return `rgb(${n < 232 ? cube : Array(3).fill(8 + (n - 232) * 10)})`;
}

/** @param {import("./types.js").Span} span */
function paint({ text, fg, bg, bold, dim, reverse }) {
  if (!(fg || bg || bold || dim || reverse)) return text;
  const colours = [fg ? css(fg) : "var(--screen-text)", bg ? css(bg) : "var(--screen)"];
  const [color, background] = reverse ? colours.reverse() : colours;
  return h("span", { style: { color, background, "font-weight": bold ? "700" : "", opacity: dim ? "0.7" : "" } }, text);
}

/**
 * Draws a screen into an element. Rows that have not changed stay, with any selection in them.
 * @param {HTMLElement} element
 */
export function screenRenderer(element) {
  /** @type {string[]} */
  let drawn = [];
  /** @param {import("./types.js").Span[][]} lines */
  return (lines) => {
    const rows = lines.map((line) => JSON.stringify(line));
    for (const [at, line] of lines.entries()) {
      if (rows[at] === drawn[at]) continue;
      const row = h("div", null, line.map(paint));
      if (at < drawn.length) element.children[at].replaceWith(row);
      else element.append(row);
    }
    while (element.children.length > lines.length) element.lastElementChild?.remove();
    drawn = rows;
  };
}
