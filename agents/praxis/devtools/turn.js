/**
 * Tracks one turn. Its answer is the messages between the prompt's echo (see echo.js) and the next prompt. If
 * the page shows no echo, the answer must follow the messages from before the turn, or continue what was
 * already read.
 * @param {any} list the result of list.js
 * @param {any} echoes the result of echo.js
 * @param {(message: Element) => {text: string, plain: string}} read is read.js
 * @param {Turn} turn
 * @param {boolean} resumed says that the turn began in an earlier document
 *
 * @typedef {object} Turn the state that survives a reload, as JSON
 * @property {any[]} wordings the prompt's
 * @property {string} address where the turn last showed
 * @property {{count: number, left: number, keys: string[]}} old the messages before it, and how many the page has not dropped
 * @property {{text: string, whole: boolean, path: string[], above: string, isMessage: boolean}} [echo] as it last showed
 * @property {{key: string, text: string}[]} parts the answer's messages, as they last showed
 * @property {string[]} dropped the texts of its first messages, which the page has dropped
 * @property {boolean} [grew] its first message was streamed
 * @property {boolean} [signalled] the page has shown that it is generating
 * @property {boolean} [stopped] someone has stopped it
 */
(list, echoes, read, turn, resumed) => {
  /** The elements drawn since the turn began that look like the prompt. */
  let candidates = [];
  let echo;
  /** @type {Element[]} */
  let parts = [];
  let lastOld = resumed ? undefined : list.messages().at(-1);
  /** The page shows something other than this turn. */
  let lost = false;
  /** The page shows a later prompt. */
  let followed = false;
  /** The page has rendered its last message again. */
  let redrawn = false;
  /** The last reading of each message, with the markup that it had then. @type {WeakMap<Element, any>} */
  const readCache = new WeakMap();

  /** Reads a message, and caches the result unless it is empty, as it is while the message is hidden. @param {Element} e */
  function readFresh(e) {
    const reading = read(e);
    if (reading.plain.trim()) readCache.set(e, { reading, html: e.outerHTML });
    return reading;
  }

  /** Avoids a slow read while a message's markup is unchanged. It misses a change made only by CSS. @param {Element} e */
  function readCached(e) {
    const cached = readCache.get(e);
    return cached?.html === e.outerHTML ? cached.reading : readFresh(e);
  }

  const isAtSameAddress = () => location.href === turn.address;
  /** @param {Element} e @param {Element[]} all */
  const keyAbove = (e, all) => list.key(all.findLast((message) => list.precedes(message, e)));
  /** @param {Element} e @param {Element[]} all */
  const below = (e, all) => all.filter((message) => list.precedes(e, message));

  /** @param {Element[]} all @returns {number} where the old messages end; the page may have dropped some, or put history before them */
  function countOld(all) {
    const { count, left, keys } = turn.old;
    const at = all.indexOf(lastOld);
    if (at >= 0 && (all.length > count || (left > 0 && list.key(lastOld).startsWith(keys.at(-1))))) return at + 1;
    if (left === 0) return 0;
    const now = all.map(list.key);
    const endsAt = (/** @type {number} */ end) => keys.slice(-end).every((key, i, tail) => now[end - tail.length + i] === key);
    const ends = now.map((_, i) => i + 1).filter(endsAt);
    return ends.findLast((end) => end <= left) ?? ends[0] ?? 0;
  }

  /** Reports whether a candidate is the known echo rendered again, and not a title or the same words in another conversation. */
  function isSameEcho({ element, text, whole }, /** @type {Element[]} */ all) {
    const placed = list.kind(element) === turn.echo.path.at(-1) && list.path(element).length === turn.echo.path.length;
    if (!placed && !all.some((message) => list.beside(element, message))) return false;
    if (isAtSameAddress()) return whole || !turn.echo.whole;
    const continuesAnswer = !turn.grew || list.key(below(element, all)[0]).startsWith(turn.parts[0]?.key ?? "");
    return text === turn.echo.text && keyAbove(element, all) === turn.echo.above && continuesAnswer;
  }

  /** @param {Element[]} all @param {number} old @param {Element[]} changed */
  function findEcho(all, old, changed) {
    candidates = echoes.find([...candidates.map((c) => c.element), ...changed], turn.wordings, all);
    const unchanged = candidates.find((c) => c.element === echo?.element && c.text === echo.text);
    const fresh = candidates.filter((c) => c === unchanged || old === 0 || list.precedes(all[old - 1], c.element));
    echo = echoes.last(unchanged || !turn.echo ? fresh : fresh.filter((c) => isSameEcho(c, all)), all);
    if (!echo) return;
    const { element, text, whole } = echo;
    turn.echo = { text, whole, path: list.path(element), above: keyAbove(element, all), isMessage: list.touchesMessage(element) };
  }

  /** @param {Element[]} all @param {Element} [answer] @returns {Element[]} the page's prompts, as far as it has shown how it draws one */
  function prompts(all, answer) {
    if (!turn.echo) return [];
    if (!turn.echo.isMessage) return list.promptsLike(turn.echo.path, list.touchesMessage);
    const marked = all.filter((e) => list.author(e) === "person");
    return answer ? [...marked, ...list.promptsLike(turn.echo.path, (e) => e.contains(answer) || answer.contains(e))] : marked;
  }

  /** @param {Element[]} all @returns {{from: number, gone: number}|undefined} the answer's first message that still shows */
  function findByEarlierParts(all) {
    for (const [gone, part] of turn.parts.entries()) {
      const from = all.findLastIndex((e) => part.key !== "" && list.key(e).startsWith(part.key));
      if (from >= 0) return { from, gone };
    }
    return isAtSameAddress() && all.includes(parts[0]) ? { from: all.indexOf(parts[0]), gone: 0 } : undefined;
  }

  /** @param {Element[]} all @returns {{from: number}|undefined} the answer's start, with no echo or old message above it */
  function findWithoutAnchor(all) {
    if (turn.grew) return undefined;
    if (list.grew(all.at(-1))) return { from: all.length - 1 };
    if (all.filter(list.key).length <= 1) return isAtSameAddress() || list.sign() ? { from: 0 } : undefined;
    if (!isAtSameAddress() || turn.echo || turn.old.count > 0 || parts.length > 0) return undefined;
    // Several messages at once, in an empty list, are history that has loaded late.
    turn.old = { count: all.length, left: all.length, keys: all.map(list.key) };
    lastOld = all.at(-1);
    return { from: all.length };
  }

  /** @param {Element[]} all @param {number} old @returns {{from: number, gone?: number}|undefined} undefined if the turn is not shown */
  function findAnswer(all, old) {
    if (echo) return { from: all.length - below(echo.element, all).length };
    const found = old > 0 ? { from: old } : (findByEarlierParts(all) ?? findWithoutAnchor(all));
    const first = found && all[found.from];
    if (!first) return found;
    // A page drops its oldest messages first, so a prompt above the answer is another question.
    const others = prompts(all, first).filter((e) => old === 0 || list.precedes(all[old - 1], e));
    return others.every((e) => list.precedes(first, e)) ? found : undefined;
  }

  /** @param {Element[]} fresh @param {Element[]} all @param {Element[]} personEchoes */
  function readParts(fresh, all, personEchoes) {
    const start = echo?.element ?? fresh[0];
    const answer = fresh.find((e) => list.author(e) !== "person");
    const later = [...prompts(all, answer), ...personEchoes].filter((e) => start && list.precedes(start, e));
    followed = later.length > 0;
    parts = fresh.filter((e) => later.every((prompt) => list.precedes(e, prompt)));
    turn.parts = parts.map((e) => ({ key: list.key(e), text: e === parts.at(-1) ? "" : readCached(e).text }));
    turn.grew ||= list.grew(parts[0]);
  }

  /**
   * Records a redraw of the last message. It ignores one during the send event, when no answer can have
   * arrived.
   * @param {Element|undefined} last @param {Element[]} changed
   */
  function noteRedraw(last, changed) {
    const sending = window.event instanceof UIEvent || window.event instanceof SubmitEvent;
    if (!last || resumed || (sending && candidates.length === 0)) return;
    redrawn ||= changed.some((e) => e.contains(last) || last.contains(e));
  }

  /**
   * Handles a DOM change.
   * @param {Element[]} all @param {Element[]} changed @param {Element[]} personEchoes the echoes of what a person has typed
   * @returns {boolean} whether the page shows the turn
   */
  function step(all, changed, personEchoes) {
    const last = all.at(-1);
    const old = countOld(all);
    turn.signalled ||= Boolean(list.sign()) || (list.busy(last) && parts.some(list.key));
    findEcho(all, old, changed);
    // A list with nothing in it may only be loading.
    if ((last || echo) && isAtSameAddress() && !resumed) turn.old.left = Math.min(turn.old.left, old);
    noteRedraw(last, changed);
    const found = findAnswer(all, old);
    lost = !found;
    if (lost) return false;
    const gone = turn.parts.slice(0, found.gone ?? 0).map((part) => part.text);
    turn.dropped = echo ? [] : [...turn.dropped, ...gone];
    readParts(all.slice(found.from), all, personEchoes);
    if (!echo && parts.length === 0) return false;
    turn.address = location.href;
    return true;
  }

  /** @param {Element[]} all @returns {boolean} whether a page that shows only one exchange may have repeated its answer */
  function mayRepeat(all) {
    if (!redrawn || echo || parts.length > 0 || (turn.echo && candidates.length === 0)) return false;
    const room = candidates.length > 0 ? 2 : 1;
    return all.length === turn.old.count && all.filter(list.key).length <= room;
  }

  /** @param {boolean} generating @returns {boolean} whether the supposed echo is an answer, on a page that shows no prompts */
  function onlyQuotes(generating) {
    const message = echo && parts.length === 0 && !followed && list.messageOf(echo.element);
    return Boolean(message) && !echo.exact && turn.signalled && !generating && list.author(message) !== "person";
  }

  function look() {
    const all = list.messages();
    const generating = Boolean(list.sign()) || list.busy(all.at(-1)) || document.readyState === "loading";
    const unproven = !lost && mayRepeat(all);
    const shown = unproven || onlyQuotes(generating) ? all.slice(-1) : parts;
    // Once generation has stopped, the text may be the final answer, so every part is read again.
    const readings = shown.map((e) => (generating && e !== shown.at(-1) ? readCached(e) : readFresh(e)));
    const [texts, plain] = ["text", "plain"].map((form) =>
      (lost ? [] : [...turn.dropped, ...readings.map((reading) => reading[form])]).map((text) => text.trim()).filter(Boolean));
    return {
      text: texts.join("\n\n"), plain: plain.join("\n\n"), count: all.length, generating, lost, followed, unproven, resumed,
      ambiguous: !turn.echo && turn.old.count === 0 && !turn.grew && texts.length > 1,
      signalled: turn.signalled, stopped: turn.stopped, memory: JSON.stringify(turn),
    };
  }

  function stop() {
    turn.stopped ||= !followed && !lost;
  }

  return { step, look, stop, begun: () => parts.length > 0 };
}
