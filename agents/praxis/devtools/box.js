/**
 * Describes a page's input box or, if it is missing, the page.
 * @param {{input: string, sign_in?: string, origin?: string, anywhere?: boolean, prompt?: string, act?: "focus"|"select"}} ask
 *   A box counts only at `origin`; with `anywhere`, also on any page that is not for signing in.
 */
(ask) => {
  /** @param {string} [selector] @returns {HTMLElement[]} */
  const shown = (selector) => selector ? [...document.querySelectorAll(selector)].filter(
    (e) => e.getClientRects().length > 0 && getComputedStyle(e).visibility !== "hidden") : [];
  const isSignIn = () => /\b(log-?[io]n|sign-?in|sso|oauth2?|auth|authorize)\b/i.test(location.host + location.pathname)
    || shown("input[type=password], input[autocomplete=one-time-code]").length > 0;

  /**
   * Compares a box's text with the prompt. A rich editor turns Markdown symbols, list numbers, link targets and
   * a code fence's language into markup, so those may be missing from its text.
   * @param {string} text @param {string} prompt @param {boolean} plain
   * @returns {"all"|"less"|"more"} "more" for anything that is not the prompt's
   */
  function compare(text, prompt, plain) {
    /** @param {string} s */
    const normalize = (s) => s.normalize().replace(plain ? /[\s\p{Cc}\u200b\ufeff]+/gu : /[^\p{L}\p{N}]+/gu, "");
    const pieces = plain ? [prompt] : prompt.split(/(^[ \t]*\d+[.)]\s|^[ \t]*```.*|\]\([^)\s]*\)|:[a-z_+-]+:)/m);
    const held = normalize(text);
    let at = 0;
    for (const [i, piece] of pieces.map(normalize).entries()) {
      if (held.startsWith(piece, at)) at += piece.length;
      else if (i % 2 === 0) return isPartOf(held, normalize(prompt)) ? "less" : "more";
    }
    return at === held.length ? "all" : "more";
  }

  /** @param {string} part @param {string} whole @returns {boolean} whether part is a subsequence of whole */
  function isPartOf(part, whole) {
    let at = 0;
    for (const character of part) {
      at = whole.indexOf(character, at) + 1;
      if (at === 0) return false;
    }
    return true;
  }

  const page = {
    place: location.href.replace(/[?#].*/, ""),
    hidden: navigator.userAgent.includes("Headless"),
    signed_out: shown(ask.sign_in).length > 0,
    foreign: Boolean(ask.origin) && location.href.match(/^[^/]*\/\/[^/?#]*|.*/)[0] !== ask.origin,
  };
  const isRightSite = !page.foreign || (ask.anywhere && !isSignIn());
  const match = isRightSite && document.readyState !== "loading" && shown(ask.input)[0];
  if (!match) {
    const offersSignIn = () => shown("input[type=email]").length > 0
      || shown("a, button, h1, h2").some((e) => /^\s*(please )?(log|sign) ?in\b/i.test(e.textContent));
    return { ...page, foreign: !isRightSite, is_sign_in: page.signed_out || isSignIn(), asks_sign_in: isSignIn() || offersSignIn() };
  }
  const editable = "textarea, input, [contenteditable]:not([contenteditable=false])";
  /** @type {any} */
  const box = match.matches(editable) ? match : (match.querySelector(editable) ?? match);
  if (ask.act) box.focus();
  if (ask.act === "select") box.select ? box.select() : getSelection().selectAllChildren(box);
  const plain = box.matches("textarea, input");
  const copy = box.cloneNode(true);
  for (const hint of copy.querySelectorAll("[data-slate-placeholder], [aria-hidden=true]")) hint.remove();
  const text = (plain ? box.value : copy.textContent).replace(/[\u200b\ufeff]/g, "").trim();
  const read = ask.prompt !== undefined
    && { holds: compare(text, ask.prompt, plain), kept: [...text].length, given: [...ask.prompt].length };
  return { ...page, ...read, text, found: true, locked: box.disabled || box.readOnly, focused: box.contains(document.activeElement) };
}
