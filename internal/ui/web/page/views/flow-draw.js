// Draws a layout. Marks of one style share one path, so thousands cost little.

import { count, tone } from "../lib/format.js";
import { levels, TOKENS_HEIGHT } from "./flow-layout.js";

/** @typedef {import("./flow-layout.js").Layout} Layout */
/** @typedef {import("./flow-layout.js").Mark} Mark */
/** @typedef {import("./flow-layout.js").Arrow} Arrow */

const LABEL_WIDTH = 84;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @type {(className: string, parts: string[]) => SVGElement} */
const path = (className, parts) => svg("path", { class: className, d: parts.join("") });

/** @type {(className: string, x: number, y: number, words: string) => SVGElement} */
const text = (className, x, y, words) => svg("text", { class: className, x, y }, words);

const minutes = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const days = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
export const seconds = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** @param {Layout} layout */
export function drawAxis({ ticks, x, span, width }) {
  const format = ticks.step < 60_000 ? seconds : ticks.step < 86_400_000 ? minutes : days;
  const clear = ticks.times.filter((time) => x(time) > 84 && x(time) < width - 28);
  return [
    text("flow-name", 10, 14, days.format(span.from)),
    ...clear.map((time) => text("flow-tick", x(time), 14, format.format(time))),
  ];
}

/** @param {Layout} layout */
export function drawChart(layout) {
  const { lanes, bands, bars, ticks, x, left, width, height } = layout;
  const peak = Math.max(0, ...bars.map((bar) => bar.tokens));
  const rules = [...lanes.values()].map(({ top }) => `M0 ${top - 0.5}H${width}`);
  const wide = bands.filter(({ boxes: [box] }) => box[2] - box[0] > LABEL_WIDTH);
  return [
    path(
      "flow-grid",
      ticks.times.map((time) => `M${Math.round(x(time)) + 0.5} 0V${height}`),
    ),
    path("flow-rule", [...rules, `M${left - 0.5} 0V${height}`]),
    text("flow-name", 10, TOKENS_HEIGHT / 2 - 7, "tokens"),
    text("flow-role", 10, TOKENS_HEIGHT / 2 + 9, peak ? `peak ${count(peak)}` : "none"),
    path(
      "flow-bars",
      bars.map((bar) => bar.path),
    ),
    ...[...lanes.values()].flatMap((lane) => laneLabel(layout, lane)),
    ...[...Map.groupBy(bands, (band) => band.state)].map(([state, same]) =>
      path(
        `flow-band ${tone(state)} ${state}`,
        same.map((band) => band.path),
      ),
    ),
    ...wide.map(({ state, boxes: [box] }) =>
      text(`flow-state ${tone(state)} ${state}`, box[0] + 8, (box[1] + box[3]) / 2, state.replace("_", " ")),
    ),
    svg("g", { class: "flow-arrows" }, ...drawArrows(layout.crowded ? layout.arrows.map(bare) : layout.arrows)),
  ];
}

/**
 * @param {Layout} layout
 * @param {import("./flow-layout.js").Lane} lane
 */
function laneLabel(layout, lane) {
  const room = Math.floor((layout.left - 14) / 7.2);
  /** @param {string} name keeps its end, where replicas differ */
  const short = (name) => (name.length > room ? `${name.slice(0, room - 4)}…${name.slice(-3)}` : name);
  const { middle } = levels(layout, lane);
  const withRole = layout.laneHeight > 40 && lane.role && lane.role !== lane.name;
  const name = text("flow-name", 10, withRole ? middle - 13 : middle, short(lane.name));
  name.append(svg("title", {}, lane.name));
  return withRole ? [name, text("flow-role", 10, middle + 3, short(lane.role))] : [name];
}

/** @type {(arrow: Arrow) => Arrow} */
const bare = (arrow) => ({ ...arrow, path: "", tail: "" });

/** @param {Arrow[]} arrows */
function drawArrows(arrows) {
  return [...Map.groupBy(arrows, (arrow) => arrow.tone)].flatMap(([className, same]) => [
    path(
      `flow-line ${className}`,
      same.map((arrow) => arrow.path),
    ),
    path(
      `flow-queue ${className}`,
      same.map((arrow) => arrow.queue),
    ),
    path(
      `flow-head ${className}`,
      same.map((arrow) => arrow.tail + arrow.head),
    ),
  ]);
}

/**
 * Highlights a mark and, for a message, the rest of its thread.
 * @param {Layout} layout
 * @param {Mark} mark
 */
export function drawHighlight({ arrows }, mark) {
  if (!("delivery" in mark)) return [path("flow-outline", [mark.path])];
  const thread = arrows.filter((arrow) => arrow.delivery.message?.thread === mark.delivery.message?.thread);
  return [svg("g", { class: "flow-thread" }, ...drawArrows(thread)), ...drawArrows([{ ...mark, tone: "picked" }])];
}
