// A list of messages that events keep up to date.

import { get } from "./api.js";
import { subscribe } from "./live.js";
import { coalesce } from "./throttle.js";

/** @typedef {import("./types.js").Message} Message */
/** @typedef {{messages: Message[], more: boolean, error?: unknown}} Feed oldest first; more says there are older ones */

/** @param {string} id of a message, such as "m12"; the numbers count up */
export const messageNumber = (id) => Number(id.slice(1));

/** The most messages that the server gives at once. */
const maxPageSize = 5000;

/**
 * Follows the newest messages that pass a filter.
 * @param {import("./api.js").Params & {last: number}} filter `last` is the size of a page
 * @param {(feed: Feed) => void} show
 * @param {AbortSignal} signal
 */
export function followMessages(filter, show, signal) {
  /** @type {Message[]} */
  let messages = [];
  /** @type {Set<string>} */
  const changed = new Set();
  let limit = filter.last;
  let more = false;
  let stale = true;
  let olderWanted = false;

  /** @type {(params: import("./api.js").Params) => Promise<Message[]>} */
  const list = (params) => get("/api/messages", { ...filter, ...params }, signal);

  /** @param {number} size @param {string} [before] */
  async function page(size, before) {
    const found = await list({ last: size + 1, before });
    more = found.length > size;
    return found.slice(-size);
  }

  /** @param {string[]} ids */
  async function refresh(ids) {
    const found = await list({ ids: ids.join(","), last: ids.length });
    // A message older than the oldest one shown would leave a gap, so it is dropped.
    const oldest = more && messages.length ? messageNumber(messages[0].id) : 0;
    messages = [...messages.filter((m) => !ids.includes(m.id)), ...found.filter((m) => messageNumber(m.id) >= oldest)];
    messages.sort((a, b) => messageNumber(a.id) - messageNumber(b.id));
    if (messages.length > limit * 4) {
      messages = messages.slice(-limit * 4);
      more = true;
    }
  }

  // One request at a time, so that no response overwrites a later one.
  const update = coalesce(
    async () => {
      const ids = [...changed];
      const reloadAll = stale || changed.size > 200;
      const older = olderWanted;
      changed.clear();
      stale = false;
      olderWanted = false;
      try {
        if (reloadAll) messages = await page(Math.min(limit, maxPageSize - 1));
        else if (ids.length) await refresh(ids);
        if (older && more) {
          messages = [...(await page(filter.last, messages[0]?.id)), ...messages];
          limit += filter.last;
        }
        if (!signal.aborted) show({ messages, more });
      } catch (error) {
        stale = true;
        if (!signal.aborted) show({ messages, more, error });
      }
    },
    50,
    signal,
  );

  function reload() {
    stale = true;
    update();
  }

  /** @param {import("./types.js").TeamEvent[]} events */
  function handleEvents(events) {
    for (const { kind, id } of events) if (kind === "message" && id) changed.add(id);
    if (changed.size) update();
  }

  subscribe("online", reload, signal);
  subscribe("events", handleEvents, signal);
  return {
    reload,
    older() {
      olderWanted = true;
      update();
    },
  };
}
