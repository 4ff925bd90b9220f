// Flow: a timeline of each agent's states, the messages between them, and their tokens.

import { fill, h, notice, setText, useStyle } from "../lib/dom.js";
import { tone } from "../lib/format.js";
import { describe } from "./flow-details.js";
import { drawAxis, drawChart, drawHighlight, svg } from "./flow-draw.js";
import { Feed } from "./flow-feed.js";
import { layOut } from "./flow-layout.js";
import { markAt, neighbour } from "./flow-pick.js";

/** @typedef {import("./flow-layout.js").Span} Span */

const MINUTES = { "1 minute": 1, "5 minutes": 5, "15 minutes": 15, "1 hour": 60, "6 hours": 360, "24 hours": 1440 };
const STATES = ["ready", "busy", "blocked", "rate_limited", "error", "starting", "exited"];
const STEPS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Home", "End"];
const HINT =
  "Point at or tap a band, an arrow or a bar, and drag to zoom. By keyboard: arrow keys move, Enter opens a thread.";

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function mount(root, signal) {
  await useStyle("/views/flow.css");
  if (!signal.aborted) new Flow(root, signal).redraw();
}

class Flow {
  /** @type {import("./flow-layout.js").Layout | undefined} */
  layout;
  /** @type {Span | undefined} */
  zoomed;
  /** The keys of the mark that was clicked or stepped to, and of the one under the pointer. */
  pinned = "";
  hovered = "";
  /** @type {number | undefined} */
  dragStart;
  #frame = 0;
  #nextDrawAt = 0;

  spans = h(
    "select",
    { "aria-label": "Span", onchange: () => this.zoom() },
    h("option", { value: "" }, "Latest activity"),
    Object.entries(MINUTES).map(([label, value]) => h("option", { value }, `Last ${label}`)),
    h("option", { value: "zoomed", hidden: true, disabled: true }, "Chosen span"),
  );
  axis = svg("svg", { class: "flow-axis", height: 28, "aria-hidden": "true" });
  marks = svg("g", {});
  highlight = svg("g", {});
  brush = svg("rect", { class: "flow-brush", height: "100%" });
  chart = svg(
    "svg",
    { class: "flow-chart", tabindex: 0, role: "application", "aria-label": `Timeline. ${HINT}` },
    this.marks,
    this.highlight,
    this.brush,
  );
  scroller = h("div", { class: "card flow-scroller" }, this.axis, this.chart);
  details = h("div", { class: "card flow-details", "aria-live": "polite" });
  remark = h("span", { class: "muted grow", role: "status" });
  body = h("div", { class: "stack flow-body" }, legend(), this.scroller, this.details);
  problem = h("div");

  /**
   * @param {HTMLElement} root
   * @param {AbortSignal} signal
   */
  constructor(root, signal) {
    this.signal = signal;
    this.feed = new Feed(() => this.redraw(), signal);
    /** @type {(label: string, sign: string, shift: number, scale: number) => HTMLElement} */
    const button = (label, sign, shift, scale) =>
      h("button", { "aria-label": label, title: label, onclick: () => this.move(shift, scale) }, sign);
    const moves = [
      button("Earlier", "←", -0.5, 1),
      button("Later", "→", 0.5, 1),
      button("Zoom out", "−", 0, 2),
      button("Zoom in", "+", 0, 0.5),
    ];
    root.append(
      h(
        "header",
        { class: "row" },
        h("h1", null, "Flow"),
        this.remark,
        h("div", { class: "row flow-moves" }, this.spans, moves),
      ),
      this.problem,
      this.body,
    );
    this.listen();

    const resized = new ResizeObserver(() => this.redraw());
    resized.observe(root);
    const clock = setInterval(() => this.redraw(), 1000);
    signal.addEventListener("abort", () => {
      resized.disconnect();
      clearInterval(clock);
    });
  }

  /** Draws with the next frame, but first pauses for three times as long as the last drawing took. */
  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      const start = performance.now();
      if (this.signal.aborted) return;
      if (start < this.#nextDrawAt) return this.redraw();
      this.draw();
      this.#nextDrawAt = start + (performance.now() - start) * 4;
    });
  }

  draw() {
    const { feed, zoomed } = this;
    const { timeline, members, pace } = feed;
    const now = Math.max(feed.offline.since || Date.now(), timeline.bounds.last);
    const minutes = Number(this.spans.value);
    const span = zoomed ?? (minutes ? { from: now - minutes * 60_000, to: now } : timeline.fit(now));
    feed.fetchMissing(span);
    this.showProblem();
    if (this.body.hidden) return;

    const layout = layOut({ timeline, members, pace, span, now, width: this.scroller.clientWidth });
    this.layout = layout;
    this.chart.setAttribute("height", String(layout.height));
    this.axis.replaceChildren(...drawAxis(layout));
    this.marks.replaceChildren(...drawChart(layout));
    const messages = new Set(layout.arrows.map((arrow) => arrow.delivery.id)).size;
    const cut = feed.full && timeline.bounds.first > span.from ? "; older events are left out" : "";
    setText(
      this.remark,
      `${messages || "No"} ${messages === 1 ? "message" : "messages"}${layout.crowded ? "; zoom in for whole arrows" : ""}${cut}`,
    );
    this.chart.classList.toggle("crowded", layout.crowded);
    this.point();
  }

  /** Shows why there is nothing to draw, if so. It then hides the chart. */
  showProblem() {
    const { feed } = this;
    const retry = () => {
      feed.restart();
      this.redraw();
    };
    let problem;
    if (feed.error && !feed.offline.reason)
      problem = notice("error", feed.error, h("button", { onclick: retry }, "Try again"));
    else if (!feed.loaded)
      problem = feed.offline.reason
        ? notice("empty", "The timeline needs a running team.")
        : notice("loading", "Loading…");
    else if (!feed.members.length && !feed.timeline.deliveries.size)
      problem = notice("empty", "The team has no agents yet.");
    if (this.problem.textContent !== (problem?.textContent ?? "")) fill(this.problem, problem);
    this.problem.hidden = !problem;
    this.body.hidden = Boolean(problem);
  }

  /** @param {string} key */
  find(key) {
    return key ? this.layout?.marks.find((mark) => mark.key === key) : undefined;
  }

  /** Highlights and describes the hovered or pinned mark. */
  point() {
    const { layout } = this;
    const mark = this.find(this.hovered) ?? this.find(this.pinned);
    if (!layout) return;
    this.highlight.replaceChildren(...(mark ? drawHighlight(layout, mark) : []));
    this.chart.classList.toggle("threaded", Boolean(mark && "delivery" in mark));
    const details = h("div", null, mark ? describe(mark, layout.now) : h("p", { class: "muted" }, HINT));
    const same = this.details.dataset.key === (mark?.key ?? "");
    // A growing time must not be read out each second, and a link in use must not be replaced.
    if (same && (details.textContent === this.details.textContent || this.details.matches(":focus-within, :active")))
      return;
    this.details.ariaLive = same ? "off" : "polite";
    this.details.dataset.key = mark?.key ?? "";
    fill(this.details, [...details.childNodes]);
  }

  /** @param {Span} [span] without one, the menu's choice counts */
  zoom(span) {
    this.zoomed = span;
    if (span) this.spans.value = "zoomed";
    this.redraw();
  }

  /**
   * @param {number} shift by a share of the span
   * @param {number} scale
   */
  move(shift, scale) {
    if (!this.layout) return;
    const { from, to } = this.zoomed ?? this.layout.span;
    const length = Math.min(Math.max((to - from) * scale, 1000), 90 * 86_400_000);
    const end = Math.min((from + to + length) / 2 + shift * length, this.layout.now);
    this.zoom({ from: end - length, to: end });
  }

  listen() {
    const { chart, brush } = this;
    /** @param {PointerEvent} event */
    const place = (event) => {
      const box = chart.getBoundingClientRect();
      const x = event.clientX - box.left;
      return {
        x,
        key:
          markAt(this.layout?.marks ?? [], x, event.clientY - box.top, event.pointerType === "touch" ? 16 : 8)?.key ??
          "",
      };
    };
    const release = () => {
      this.dragStart = undefined;
      this.hovered = "";
      brush.removeAttribute("width");
      this.point();
    };
    chart.addEventListener("pointerdown", (event) => {
      if (event.button === 0) this.dragStart = place(event).x;
    });
    chart.addEventListener("pointermove", (event) => {
      const { x, key } = place(event);
      if (this.dragStart !== undefined) {
        brush.setAttribute("x", String(Math.min(x, this.dragStart)));
        brush.setAttribute("width", String(Math.abs(x - this.dragStart)));
      } else if (key !== this.hovered) {
        this.hovered = key;
        this.point();
      }
    });
    chart.addEventListener("pointerup", (event) => {
      const { x, key } = place(event);
      const { layout, dragStart = x } = this;
      if (layout && Math.abs(x - dragStart) > 12) {
        const from = layout.timeAt(Math.min(x, dragStart));
        this.zoom({ from, to: Math.max(layout.timeAt(Math.max(x, dragStart)), from + 200) });
      } else this.pinned = key;
      release();
    });
    chart.addEventListener("pointerleave", release);
    chart.addEventListener("focus", () => chart.matches(":focus-visible") && this.step(""));
    chart.addEventListener("keydown", (event) => {
      if (event.altKey || event.metaKey) return;
      if (event.key === "Enter") this.details.querySelector("a")?.click();
      else if (event.key === "Escape") this.pin("");
      else if (STEPS.includes(event.key)) this.step(event.key);
      else return;
      event.preventDefault();
    });
  }

  /** @param {string} key of the keyboard; with nothing pinned, any goes to the newest message */
  step(key) {
    if (!this.layout) return;
    const { marks } = this.layout;
    const from = this.find(this.pinned);
    const mark = from ? (neighbour(marks, from, key) ?? from) : marks.at(-1);
    this.pin(mark?.key ?? "");
    const top = mark?.boxes[0][1] ?? 0;
    const { scrollTop, clientHeight } = this.scroller;
    if (top < scrollTop || top > scrollTop + clientHeight - 60) this.scroller.scrollTo(0, top - clientHeight / 2);
  }

  /** @param {string} key of a mark */
  pin(key) {
    this.pinned = key;
    this.hovered = "";
    this.point();
  }
}

function legend() {
  /** @type {(label: string, className: string, d: string) => HTMLElement} */
  const item = (label, className, d) =>
    h(
      "span",
      null,
      svg("svg", { width: 18, height: 12, "aria-hidden": "true" }, svg("path", { class: className, d })),
      label,
    );
  return h(
    "div",
    { class: "row flow-legend muted" },
    STATES.map((state) => item(state.replace("_", " "), `flow-band ${tone(state)} ${state}`, "M0 0h18v12H0z")),
    item("message", "flow-line sent", "M0 6h18"),
    item("in the queue", "flow-queue sent", "M1 6h17"),
    item("reply", "flow-line reply", "M0 6h18"),
    item("not done", "flow-line failed", "M0 6h18"),
  );
}
