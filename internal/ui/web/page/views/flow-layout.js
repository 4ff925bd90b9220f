// Where each thing on the timeline goes. Nothing here touches the page.

/** @typedef {import("./flow-timeline.js").Timeline} Timeline */
/** @typedef {import("./flow-timeline.js").Delivery} Delivery */
/** @typedef {import("./flow-timeline.js").QueueStay} QueueStay */
/** @typedef {{from: number, to: number}} Span */
/** @typedef {{time: string, agent: string, tokens: number}} Burst */
/** @typedef {import("../lib/types.js").Agent} Member */

/** @typedef {[left: number, top: number, right: number, bottom: number]} Box */
/**
 * Something that can be pointed at. Its key outlives a redraw.
 * @typedef {{key: string, row: number, start: number, end: number, path: string, boxes: Box[]}} Shape
 */
/** @typedef {Shape & {kind: "band", agent: string, state: string, detail: string, open: boolean}} Band */
/** @typedef {Shape & {kind: "arrow" | "reply", delivery: Delivery, stay: QueueStay, tone: string, head: string, tail: string, queue: string}} Arrow */
/** @typedef {Shape & {kind: "bar", tokens: number, bursts: Burst[]}} Bar */
/** @typedef {Band | Arrow | Bar} Mark */
/** @typedef {{name: string, role: string, row: number, top: number}} Lane */
/** @typedef {ReturnType<typeof layOut>} Layout */

export const USER = "user";
export const TOKENS_HEIGHT = 64;

const SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];

/**
 * The shortest round number of seconds that cuts a span into at most that many parts.
 * @param {Span} span
 * @param {number} parts
 */
export function roundStep({ from, to }, parts) {
  const smallest = (to - from) / 1000 / parts;
  return SECONDS.find((step) => step >= smallest) ?? Math.ceil(smallest / 86400) * 86400;
}

/**
 * @param {{timeline: Timeline, members: Member[], pace: {step: number, bursts: Burst[]}, span: Span, now: number, width: number}} scene
 */
export function layOut({ timeline, members, pace, span, now, width }) {
  const left = width < 560 ? 92 : 140;
  const right = width - 12;
  const deliveries = [...timeline.deliveries.values()].filter(
    (delivery) => delivery.message && delivery.first <= span.to && (delivery.ended ?? now) >= span.from,
  );

  // An agent that has left the team keeps its lane while it has a part in the span.
  const roles = new Map([[USER, "you"], ...members.map(({ name, role }) => /** @type {const} */ ([name, role]))]);
  for (const delivery of deliveries) {
    for (const name of [delivery.message?.from, ...delivery.stays.map((stay) => stay.agent)]) {
      if (name && !roles.has(name)) roles.set(name, "gone");
    }
  }
  const laneHeight = roles.size > 12 ? 32 : 56;
  const lanes = new Map(
    [...roles].map(([name, role], i) => [name, { name, role, row: i + 1, top: TOKENS_HEIGHT + i * laneHeight }]),
  );

  const scale = (right - left) / (span.to - span.from);
  const frame = {
    span,
    now,
    lanes,
    left,
    right,
    width,
    laneHeight,
    height: TOKENS_HEIGHT + lanes.size * laneHeight,
    /** @param {number} time */
    x: (time) => Math.round(Math.min(Math.max(left + (time - span.from) * scale, left), right) * 10) / 10,
    /** @param {number} x */
    timeAt: (x) => span.from + (Math.min(Math.max(x, left), right) - left) / scale,
  };
  const bars = barsOf(frame, pace.bursts, pace.step);
  const present = new Map(members.map((member) => [member.name, member]));
  const bands = [...lanes.values()].flatMap((lane) =>
    bandsOf(frame, lane, timeline.changes.get(lane.name), present.get(lane.name)),
  );
  const arrows = deliveries.flatMap((delivery) => arrowsOf(frame, delivery));
  // So many lines would hide the bands, and are slow to paint.
  const crowded = arrows.length > Math.max(100, (right - left) / 5);
  if (crowded) for (const arrow of arrows) arrow.boxes.length = 1;
  return {
    ...frame,
    bars,
    bands,
    arrows,
    crowded,
    ticks: ticksOf(span, right - left),
    marks: [...bars, ...bands, ...arrows],
  };
}

/** @typedef {{span: Span, now: number, lanes: Map<string, Lane>, laneHeight: number, x: (time: number) => number}} Frame */

/** @param {Box} box */
const outline = ([left, top, right, bottom]) => `M${left} ${top}H${right}V${bottom}H${left}z`;

/**
 * A lane's band lies low in it, which leaves room above for its queue.
 * @param {Frame} frame
 * @param {Lane} lane
 */
export function levels({ laneHeight }, { top }) {
  const upper = top + Math.round(laneHeight * 0.42);
  const lower = top + Math.round(laneHeight * 0.84);
  return { queue: top + Math.round(laneHeight * 0.2), upper, middle: (upper + lower) / 2, lower };
}

/**
 * @param {Frame} frame
 * @param {Lane} lane
 * @param {import("./flow-timeline.js").Change[] | undefined} changes
 * @param {Member | undefined} member
 * @returns {Band[]}
 */
function bandsOf(frame, lane, changes, member) {
  // Its last change may be older than every event that was loaded.
  changes ??= member ? [{ time: Date.parse(member.since), state: member.state, detail: member.detail }] : [];
  const { upper, lower } = levels(frame, lane);
  return changes.flatMap(({ time: start, state, detail }, i) => {
    const open = i === changes.length - 1;
    const end = open ? frame.now : changes[i + 1].time;
    if (end < frame.span.from || start > frame.span.to || (open && !member)) return [];
    /** @type {Box} */
    const box = [frame.x(start), upper, Math.max(frame.x(end) - 1, frame.x(start) + 1.5), lower];
    return {
      kind: "band",
      key: `${lane.name} ${start} ${state}`,
      row: lane.row,
      start,
      end,
      path: outline(box),
      boxes: [box],
      agent: lane.name,
      state,
      detail,
      open,
    };
  });
}

/**
 * A message drops from its sender to the queue above its agent's band, runs along
 * that while it waits, and points at the moment that it was taken.
 * @param {Frame} frame
 * @param {Delivery} delivery
 * @returns {Arrow[]}
 */
function arrowsOf(frame, delivery) {
  const { x, span, lanes } = frame;
  const sender = lanes.get(delivery.message?.from ?? "");
  if (!sender) return [];
  const tone = ["failed", "cancelled", "unconfirmed"].includes(delivery.status) ? "failed" : "sent";
  const origin = levels(frame, sender).middle;

  /** @type {Arrow[]} */
  const arrows = delivery.stays.flatMap((stay, attempt) => {
    const start = stay.queued;
    const end = stay.left ?? frame.now;
    if (end < span.from || start > span.to) return [];
    // A message to a role has no agent yet, and waits with its sender.
    const lane = lanes.get(stay.agent) ?? sender;
    const { queue, upper, lower } = levels(frame, lane);
    const drops = attempt === 0 && start >= span.from;
    const waited = stay.left === undefined || x(end) - x(start) > 3;
    const rises = drops && !waited && lane.row < sender.row;
    const tip = rises ? lower : upper;
    const turn = waited ? queue : tip;
    const arrives = stay.left !== undefined && end <= span.to;

    /** @type {Box[]} */
    const boxes = [[x(start), rises ? tip : queue, x(end), rises ? tip : upper]];
    if (drops) boxes.push([x(start), Math.min(origin, turn), x(start), Math.max(origin, turn)]);
    return {
      kind: "arrow",
      key: `${delivery.id} ${attempt}`,
      row: lane.row,
      start,
      end,
      delivery,
      stay,
      tone,
      boxes,
      path: (drops ? `M${x(start)} ${origin}V${turn}` : "") + (waited && arrives ? `M${x(end)} ${queue}V${tip}` : ""),
      queue: waited ? `M${x(start)} ${queue}H${x(end)}` : "",
      tail: drops ? dot(x(start), origin) : "",
      head: arrives ? head(x(waited ? end : start), tip, rises) : "",
    };
  });

  // A reply to an agent is a message of its own; one to the user is not.
  const stay = delivery.stays[delivery.stays.length - 1];
  const answerer = lanes.get(stay.agent);
  if (sender.name === USER && answerer && delivery.status === "done" && delivery.ended && delivery.ended <= span.to) {
    const at = x(delivery.ended);
    const foot = levels(frame, answerer).upper;
    arrows.push({
      kind: "reply",
      key: `${delivery.id} reply`,
      row: sender.row,
      start: delivery.ended,
      end: delivery.ended,
      delivery,
      stay,
      tone: "reply",
      boxes: [
        [at, origin, at, origin],
        [at, origin, at, foot],
      ],
      path: `M${at} ${foot}V${origin}`,
      queue: "",
      tail: "",
      head: head(at, origin, true),
    });
  }
  return arrows;
}

/** @type {(x: number, y: number, up: boolean) => string} */
const head = (x, y, up) => `M${x} ${y}l-4 ${up ? 7 : -7}h8z`;

/** @type {(x: number, y: number) => string} */
const dot = (x, y) => `M${x} ${y}m-2.5 0a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0 -5 0`;

/**
 * @param {Frame} frame
 * @param {Burst[]} all
 * @param {number} step In seconds.
 * @returns {Bar[]}
 */
function barsOf({ x, span }, all, step) {
  /** @type {Map<number, {tokens: number, bursts: Burst[]}>} */
  const steps = new Map();
  for (const burst of all) {
    const start = Date.parse(burst.time);
    if (start + step * 1000 <= span.from || start > span.to) continue;
    const sum = steps.get(start) ?? { tokens: 0, bursts: [] };
    sum.tokens += burst.tokens;
    sum.bursts.push(burst);
    steps.set(start, sum);
  }
  const peak = Math.max(1, ...[...steps.values()].map((sum) => sum.tokens));
  const floor = TOKENS_HEIGHT - 1;
  return [...steps].map(([start, sum]) => {
    const end = start + step * 1000;
    const from = x(start);
    const to = Math.max(x(end) - 1, x(start) + 1);
    const top = floor - Math.max(2, Math.round((sum.tokens / peak) * (floor - 10)));
    return {
      kind: "bar",
      key: `tokens ${start}`,
      row: 0,
      start,
      end,
      path: outline([from, top, to, floor]),
      boxes: [[from, 0, to, floor]],
      ...sum,
    };
  });
}

/**
 * Round times by the local clock, far enough apart to be labelled.
 * @param {Span} span
 * @param {number} width
 */
function ticksOf(span, width) {
  const step = roundStep(span, Math.max(2, width / 60)) * 1000;
  const offset = new Date(span.from).getTimezoneOffset() * 60_000;
  const times = [];
  for (let time = Math.ceil((span.from - offset) / step) * step + offset; time <= span.to; time += step)
    times.push(time);
  return { step, times };
}
