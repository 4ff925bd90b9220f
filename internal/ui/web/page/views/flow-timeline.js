// What the event log says has happened: each agent's states, and each message's delivery.

/** @typedef {import("../lib/types.js").TeamEvent} TeamEvent */
/** @typedef {{time: number, state: string, detail: string}} Change */

/**
 * One stay in a queue. A message that is queued again has several.
 * @typedef {{agent: string, queued: number, left?: number}} QueueStay
 */

/**
 * @typedef {object} Delivery
 * @property {string} id
 * @property {string} status
 * @property {QueueStay[]} stays
 * @property {number} first When its first known event was.
 * @property {number} [ended]
 * @property {import("../lib/types.js").Message} [message] Missing until it has been fetched.
 * @property {boolean} [asked] Whether that has been tried.
 */

const OPEN = ["queued", "delivering", "delivered"];

/** A pause this long, or this many messages, ends what counts as the latest activity. */
const IDLE_GAP = 10 * 60_000;
const FIT_MESSAGES = 60;
const SHORTEST_FIT = 5000;

export class Timeline {
  /** @type {TeamEvent[]} */
  events = [];
  /** @type {Map<string, Change[]>} */
  changes = new Map();
  /** @type {Map<string, Delivery>} */
  deliveries = new Map();

  /** @param {number} limit How many events are kept. */
  constructor(limit) {
    this.limit = limit;
  }

  /**
   * Adds events. They may come in any order, and more than once.
   * @param {TeamEvent[]} events
   */
  add(events) {
    const newest = this.events.at(-1)?.seq ?? 0;
    if (events.every((event) => event.seq > newest) && this.events.length + events.length < this.limit * 1.2) {
      this.events.push(...events);
      for (const event of events) this.#apply(event);
      return;
    }
    const known = this.deliveries;
    const bySeq = new Map([...this.events, ...events].map((event) => [event.seq, event]));
    this.events = [...bySeq.values()].sort((a, b) => a.seq - b.seq).slice(-this.limit);
    this.changes = new Map();
    this.deliveries = new Map();
    for (const event of this.events) this.#apply(event);
    for (const { message } of known.values()) if (message) this.attach(message);
  }

  /** @param {import("../lib/types.js").Message} message */
  attach(message) {
    const delivery = this.deliveries.get(message.id);
    if (!delivery) return;
    Object.assign(delivery, { message, asked: true });
    // It may have been sent before the oldest event that is known.
    delivery.first = delivery.stays[0].queued = Math.min(delivery.first, Date.parse(message.created));
  }

  /** @param {TeamEvent} event */
  #apply({ kind, agent = "", state = "", id = "", status = "", detail = "", time: stamp }) {
    const time = Date.parse(stamp);
    if (kind === "state") {
      if (!this.changes.has(agent)) this.changes.set(agent, []);
      this.changes.get(agent)?.push({ time, state, detail });
    }
    if (kind !== "message") return;

    const delivery = this.deliveries.get(id) ?? { id, status, stays: [], first: time };
    this.deliveries.set(id, delivery);
    const last = delivery.stays.at(-1);
    if (!last || (status === "queued" && last.left !== undefined)) delivery.stays.push({ agent, queued: time });
    const stay = delivery.stays[delivery.stays.length - 1];
    stay.agent = agent || stay.agent;
    if (status !== "queued") stay.left ??= time;
    delivery.status = status;
    delivery.ended = OPEN.includes(status) ? undefined : time;
  }

  /** When the oldest and the newest known event were. */
  get bounds() {
    const first = this.events[0];
    const last = this.events.at(-1);
    return first && last
      ? { first: Date.parse(first.time), last: Date.parse(last.time) }
      : { first: Infinity, last: 0 };
  }

  /**
   * The span of the latest activity. It stops short of now once the team has long been idle.
   * @param {number} now
   * @returns {{from: number, to: number}}
   */
  fit(now) {
    const deliveries = [...this.deliveries.values()]
      .sort((a, b) => (b.ended ?? now) - (a.ended ?? now))
      .slice(0, FIT_MESSAGES);
    if (!deliveries.length)
      return { from: Math.max(Math.min(this.bounds.first, now - 60_000), now - IDLE_GAP), to: now };

    const last = deliveries[0].ended ?? now;
    let from = last;
    for (const delivery of deliveries) {
      if ((delivery.ended ?? now) < from - IDLE_GAP) break;
      from = Math.min(from, delivery.first);
    }
    const length = Math.max(last - from, SHORTEST_FIT);
    return { from: last - length * 1.04, to: Math.min(now, last + length * 0.15) };
  }
}
