/**
 * Finds a prompt's echo: the element in which the page shows the prompt. A page may render it as Markdown, put
 * a name before it, or show only its start, so the search uses samples of its letters.
 * @param {any} list the result of list.js
 *
 * @typedef {{signs: boolean, length: number, start: string, end: string, samples: string[]}} Wording
 * @typedef {{element: Element, text: string, whole: boolean, exact: boolean, score: number}} Echo
 */
(list) => {
  /** How many letters an author's name and a time may add to an echo. */
  const SLACK = 60;
  /** The lengths of a wording's samples, start and end. */
  const SAMPLE = 12;
  const START = 100;
  const END = 24;
  /** Where a page repeats a prompt as a title, or for a screen reader. */
  const IGNORED = "nav, aside, script, style, template, textarea, [role=navigation], [role=status], [role=alert], [contenteditable=true]";

  /** @param {string} text @param {boolean} signs keeps punctuation, for a prompt that has no letters */
  const letters = (text, signs) => text.replace(signs ? /\s+/g : /[^\p{L}\p{N}]+/gu, "").toLowerCase();

  /** @param {string} prompt @returns {Wording[]} as it was typed, and as it may be rendered */
  function describe(prompt) {
    const signs = !letters(prompt, false);
    const rendered = prompt.replace(/^\s*(\d+[.)]\s|```.*)|\]\([^)\s]*\)|<\/?[\w-]+>/gm, " ");
    return [...new Set([letters(prompt, signs), letters(rendered, signs)])].filter(Boolean).map((text) => {
      const count = Math.min(Math.ceil(text.length / SAMPLE), 40);
      const offsets = Array.from({ length: count }, (_, i) => Math.floor((i * text.length) / count));
      const samples = offsets.map((offset) => text.slice(offset, offset + SAMPLE));
      return { signs, length: text.length, start: text.slice(0, START), end: text.slice(-END), samples };
    });
  }

  /** @param {Element} element @param {Wording} wording @returns {(Echo & {fits: boolean})|undefined} if the prompt is in it */
  function measure(element, wording) {
    const text = letters(element.textContent, wording.signs);
    const share = wording.samples.filter((sample) => text.includes(sample)).length / wording.samples.length;
    const whole = share >= 0.6 && text.includes(wording.end);
    const folded = wording.length > 2 * START && text.includes(wording.start);
    if (!whole && !folded) return undefined;
    // A short prompt also occurs inside many other texts, so it gets less slack.
    const slack = Math.min(SLACK, 5 * wording.length);
    const fits = text.length <= wording.length * 1.1 + slack;
    return { element, text, whole, fits, exact: text.length === wording.length, score: share + Number(whole) };
  }

  /** @param {Element} root @param {Wording[]} wordings @returns {Echo[]} the smallest elements that hold the visible prompt */
  function within(root, wordings) {
    const [own] = wordings.flatMap((wording) => measure(root, wording) ?? []).sort((a, b) => b.score - a.score);
    if (!own || root.closest(IGNORED)) return [];
    const inner = [...root.children].flatMap((child) => within(child, wordings));
    const alone = !root.querySelector(`${list.selectors.message}, ${list.selectors.input}`);
    return own.fits && alone && inner.every((echo) => echo.score < own.score) ? [own] : inner;
  }

  /**
   * Is false for an answer that quotes the prompt, and for an element that is hidden or below the input.
   * @param {Element} e @param {Element[]} all
   */
  function mayBePrompt(e, all) {
    const message = list.messageOf(e);
    if (message) {
      const author = list.author(message);
      return author === "person" || (!author && !list.grew(e) && message.textContent.length <= e.textContent.length + 2 * SLACK);
    }
    const input = all.length > 0 && list.input();
    return list.shows(e) && !(input && list.precedes(all.at(-1), input) && list.precedes(input, e));
  }

  /** @param {Element[]} roots @param {Wording[]} wordings @param {Element[]} all the messages @returns {Echo[]} in the page's order */
  function find(roots, wordings, all) {
    const found = roots.filter((root) => root.isConnected).flatMap((root) => within(root, wordings));
    const unique = [...new Map(found.map((echo) => [echo.element, echo])).values()];
    return unique
      .filter((echo) => !unique.some((other) => other !== echo && other.element.contains(echo.element)))
      .filter((echo) => mayBePrompt(echo.element, all))
      .sort((a, b) => (list.precedes(a.element, b.element) ? -1 : 1));
  }

  /**
   * Reports whether e is an answer or a status that repeats the prompt just above it.
   * @param {Element} e @param {Element} above @param {Element[]} all
   */
  function repeats(e, above, all) {
    if (all.some((between) => list.precedes(above, between) && list.precedes(between, e))) return false;
    const message = list.messageOf(e);
    if (message) return list.author(message) !== "person" && list.beside(above, message);
    return list.kind(e) !== list.kind(above) && list.beside(above, e);
  }

  /** @param {Echo[]} echoes @param {Element[]} all @returns {Echo|undefined} the one that the page's latest answer to the prompt follows */
  const last = (echoes, all) => echoes.findLast((echo, i) => i === 0 || !repeats(echo.element, echoes[i - 1].element, all));

  return { describe, find, last };
}
