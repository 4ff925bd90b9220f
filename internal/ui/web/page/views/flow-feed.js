// Keeps a timeline supplied with what its span needs: events, messages and token counts.

import { get } from "../lib/api.js";
import { subscribe } from "../lib/live.js";
import { roundStep } from "./flow-layout.js";
import { Timeline } from "./flow-timeline.js";

/** @typedef {import("./flow-layout.js").Span} Span */

const EVENT_PAGE = 1000;
const MAX_EVENTS = 20_000;
/** This many ids fit in a URL. */
const MESSAGE_PAGE = 500;
const BARS = 80;

export class Feed {
  timeline = new Timeline(MAX_EVENTS);
  /** @type {import("../lib/types.js").Agent[]} */
  members = [];
  /** @type {{step: number, bursts: import("./flow-layout.js").Burst[]}} */
  pace = { step: 1, bursts: [] };
  loaded = false;
  /** Why the team is offline, and since when. */
  offline = { reason: "", since: 0 };
  /** @type {Error | undefined} */
  error;
  /** The oldest event that pruning has left. */
  #firstKept = 1;
  #paceSince = Infinity;
  #stale = true;
  #working = false;
  /** @type {Set<string>} */
  #wanted = new Set();

  /**
   * @param {() => void} onChange
   * @param {AbortSignal} signal
   */
  constructor(onChange, signal) {
    this.onChange = onChange;
    this.signal = signal;
    /** @type {<T>(listener: (value: T) => void) => (value: T) => void} */
    const notifying = (listener) => (value) => {
      listener(value);
      onChange();
    };
    subscribe(
      "status",
      notifying(({ agents }) => {
        this.members = agents;
        this.#stale = true;
      }),
      signal,
    );
    subscribe(
      "offline",
      notifying((reason) => {
        this.offline = { reason, since: reason ? this.offline.since || Date.now() : 0 };
      }),
      signal,
    );
    subscribe(
      "online",
      notifying(() => this.restart()),
      signal,
    );
    subscribe(
      "events",
      notifying((events) => {
        this.timeline.add(events);
        for (const { kind, id = "" } of events) if (kind === "message") this.#wanted.add(id);
      }),
      signal,
    );
  }

  /** Starts over, since events may have been missed. */
  restart() {
    this.timeline = new Timeline(MAX_EVENTS);
    this.loaded = false;
    this.#firstKept = 1;
    this.error = undefined;
  }

  /** Whether there are older events than can be kept. */
  get full() {
    return this.timeline.events.length >= MAX_EVENTS;
  }

  /**
   * Fetches the next thing that a span lacks, if any, and then reports a change.
   * @param {Span} span
   */
  async fetchMissing(span) {
    if (this.#working || this.error || this.offline.reason) return;
    const events = this.#events(span);
    const requests = events ? [events] : [this.#messages(span), this.#tokens(span)];
    if (!requests.some(Boolean)) return;
    this.#working = true;
    await Promise.all(requests).catch((error) => {
      this.error = error;
    });
    this.#working = false;
    this.onChange();
  }

  /** @param {Span} span */
  #events(span) {
    const { timeline, loaded } = this;
    const oldest = timeline.events[0]?.seq ?? 1;
    if (loaded && (oldest <= this.#firstKept || this.full || timeline.bounds.first <= span.from)) return undefined;
    const page = loaded ? { after: Math.max(0, oldest - 1 - EVENT_PAGE) } : { last: EVENT_PAGE };
    return get("/api/events", page, this.signal).then((events) => {
      timeline.add(events);
      if (timeline === this.timeline) this.loaded = true;
      if (loaded && timeline.events[0].seq === oldest) this.#firstKept = oldest;
    });
  }

  /** @param {Span} span */
  #messages(span) {
    const deliveries = [...this.timeline.deliveries.values()]
      .filter(
        (delivery) =>
          (!delivery.asked || this.#wanted.has(delivery.id)) &&
          delivery.first <= span.to &&
          (delivery.ended ?? Infinity) >= span.from,
      )
      .slice(-MESSAGE_PAGE);
    if (!deliveries.length) return undefined;
    const ids = deliveries.map((delivery) => delivery.id);
    for (const id of ids) this.#wanted.delete(id);
    return get("/api/messages", { ids: ids.join(","), last: MESSAGE_PAGE, clip: 240 }, this.signal).then((messages) => {
      for (const delivery of deliveries) delivery.asked = true;
      for (const message of messages) this.timeline.attach(message);
    });
  }

  /** @param {Span} span */
  #tokens(span) {
    const step = roundStep(span, BARS);
    if (!this.#stale && step === this.pace.step && span.from >= this.#paceSince) return undefined;
    const since = Math.floor(span.from / 1000 / step) * step * 1000;
    this.#stale = false;
    return get("/api/pace", { since: new Date(since).toISOString(), step }, this.signal).then((bursts) => {
      this.pace = { step, bursts };
      this.#paceSince = since;
    });
  }
}
