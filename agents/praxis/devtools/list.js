/**
 * Reads a chat page's list of messages, using only the selectors.
 * @param {{input: string, message: string, generating?: string}} selectors
 */
(selectors) => {
  /** Elements beside a message's text, which the page may change later. */
  const CONTROLS = "time, button, [role=button], [role=toolbar]";
  const TIME = /^\W*(just now|now|today|yesterday|\w+ ?\w+ ago|(\w+,? )?(at )?\d\d?:\d\d( ?[ap]m)?)\W*$/i;
  /** Matches a class or attribute that marks a person's message, but not one such as `me-auto` or `user-select-none`. */
  const PERSON = /(^|[^a-z])(user|human|me|mine|outgoing)(?![a-z]|-(?!-|message|msg|bubble|chat|turn|row|text|content|query|question|prompt))/i;
  /** The last message as of the previous DOM change. `grown` holds the messages that were streamed. */
  let previous = { count: 0, key: "", length: 0, grew: false };
  const grown = new WeakSet();

  /** @param {Element} e */
  const shows = (e) => e.getClientRects().length > 0 && getComputedStyle(e).visibility !== "hidden";
  /** @param {Node} a @param {Node} b @returns {boolean} whether b starts after a ends */
  const precedes = (a, b) => a.compareDocumentPosition(b) === Node.DOCUMENT_POSITION_FOLLOWING;
  const messages = () => [...document.querySelectorAll(selectors.message)].filter((e) => !e.parentElement?.closest(selectors.message));
  const input = () => [...document.querySelectorAll(selectors.input)].find(shows);
  const sign = () => (selectors.generating ? [...document.querySelectorAll(selectors.generating)].find(shows) : undefined);
  /** @param {Element} [e] @returns {boolean} whether a message is marked as being generated */
  const busy = (e) => Boolean(e?.closest("[aria-busy=true]") || e?.querySelector("[aria-busy=true]"));
  /** @param {Element} e @returns {Element|null} the message that it is, or is in */
  const messageOf = (e) => e.closest(selectors.message);
  /** @param {Element} e @returns {boolean} whether it is, is in, or contains a message */
  const touchesMessage = (e) => Boolean(messageOf(e) || e.querySelector(selectors.message));
  /** @param {Element} [e] @returns {boolean} whether its message was streamed, unlike a prompt or history */
  const grew = (e) => Boolean(e) && grown.has(messageOf(e));

  /**
   * Returns a message's key: the start of its text, without controls and without what Markdown rendering
   * changes.
   * @param {Element} [e]
   */
  function key(e) {
    if (!e) return "";
    const words = (/** @type {Node} */ node) => (node.matches?.(CONTROLS) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT);
    const walker = document.createTreeWalker(e, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, words);
    let text = "";
    let times = "";
    while (text.length < 600 && walker.nextNode()) {
      const piece = walker.currentNode.nodeValue?.slice(0, 600) ?? "";
      if (TIME.test(piece)) times += piece;
      else text += piece;
    }
    return (text.trim() || times).slice(0, 600).replace(/[\s*_`#>~\u200b-]+|\d+[.)]\s/g, "").slice(0, 120);
  }

  /**
   * Reports whether two keys are of the same message, allowing for text added at its start or end.
   * @param {string} a @param {string} b
   */
  const alike = (a, b) => a === b || (Math.min(a.length, b.length) >= 20 && (a.includes(b.slice(-60)) || b.includes(a.slice(-60))));

  /**
   * Records whether the last message has grown. Call it at each DOM change, which may replace that element.
   * @param {Element[]} all
   */
  function noteGrowth(all) {
    const last = all.at(-1);
    const now = { count: all.length, key: key(last), length: last?.textContent.length ?? 0 };
    const same = now.count === previous.count && previous.key !== "" && now.key.startsWith(previous.key);
    if (same && (now.length > previous.length || previous.grew)) grown.add(last);
    previous = { ...now, grew: grown.has(last) };
  }

  /** Returns a message's author according to its markup: "person", "agent" or "". @param {Element} e */
  function author(e) {
    const names = [...e.attributes].filter((a) => /^(class$|id$|data-)/.test(a.name)).map((a) => a.value).join(" ");
    if (PERSON.test(names)) return "person";
    return /(^|[^a-z])(assistant|bot|ai|answer|reply|response)($|[^a-z])/i.test(names) ? "agent" : "";
  }

  /** @param {Element} e @param {Element} message @returns {boolean} whether e is in the message's list, unlike a title */
  function beside(e, message) {
    let around = message.parentElement;
    while (!around.contains(e)) around = around.parentElement;
    return around === message.parentElement || !around.querySelector(selectors.input);
  }

  /** Returns a signature that elements of the same kind share. @param {Element} e */
  function kind(e) {
    const roles = [...e.attributes].filter((a) => /^(class|role|data-.*(testid|role|author|sender|kind|type))$/.test(a.name));
    return [e.localName, ...roles.map((a) => a.value.replace(/\d+/g, ""))].join(" ");
  }

  /** @param {Element} e @returns {string[]} the kinds of the elements from the body down to it */
  const path = (e) => (e.parentElement && e !== document.body ? [...path(e.parentElement), kind(e)] : []);

  /**
   * Finds the prompts that have the same path of element kinds as a known prompt.
   * @param {string[]} kinds
   * @param {(e: Element) => boolean} mixed is true for an element that may also hold an answer
   * @returns {Element[]}
   */
  function promptsLike(kinds, mixed) {
    let level = [document.body];
    for (const wanted of kinds) {
      level = level.flatMap((e) => [...e.children]).filter((e) => kind(e) === wanted);
      if (!level.some(mixed)) return level.filter((e) => e.textContent.trim());
    }
    return [];
  }

  return {
    selectors, shows, precedes, messages, input, sign, busy, key, alike, messageOf, touchesMessage,
    grew, noteGrowth, author, beside, kind, path, promptsLike,
  };
}
