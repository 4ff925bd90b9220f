/**
 * Reads a message as the page shows it. `innerText` alone omits off-screen text under `content-visibility:
 * auto`, list numbers, and strike-through.
 * @param {Element} message
 * @returns {{text: string, plain: string}} `text` has list numbers and ~~ marks; `plain` has neither
 */
(message) => {
  const inner = [message, ...message.querySelectorAll("*")];
  const outer = [];
  for (let e = message.parentElement; e; e = e.parentElement) outer.unshift(e);
  for (const e of [...outer, ...inner]) {
    if (getComputedStyle(e).contentVisibility === "auto") e.style.setProperty("content-visibility", "visible", "important");
  }
  // biome-ignore lint/performance/useDomNodeTextContent: the text as it is laid out is what is wanted
  const plain = message.innerText;

  /** @param {HTMLLIElement} item */
  function number(item) {
    const items = [...item.parentElement.children].filter((e) => e.matches("li"));
    const step = item.parentElement.reversed ? -1 : 1;
    const first = step < 0 && !item.parentElement.hasAttribute("start") ? items.length : item.parentElement.start;
    return items.slice(0, items.indexOf(item) + 1).reduce((n, e) => (e.hasAttribute("value") ? e.value : n + step), first - step);
  }

  /** What goes before an element's text, and after it. @type {Map<Element, string[]>} */
  const marks = new Map();
  for (const e of inner) {
    const style = getComputedStyle(e);
    const before = e.matches("ol > li") && style.display === "list-item" && style.listStyleType === "decimal" ? `${number(e)}. ` : "";
    const line = style.textDecorationLine.includes("line-through") ? "~~" : "";
    if (before || line) marks.set(e, [before + line, line]);
  }
  if (marks.size === 0) return { text: plain, plain };

  // crux must not add the marks to the page itself, so it finds each word of the nodes in the text and inserts
  // them there.
  const fold = (/** @type {string} */ text) => text.replace(/[^İ]/gu, (letter) => letter.toLowerCase());
  const folded = fold(plain);
  let text = "";
  let at = 0;
  let opening = "";

  /** @param {string} word */
  function take(word) {
    const start = folded.indexOf(fold(word), at);
    if (start < 0) return;
    text += plain.slice(at, start) + opening + plain.slice(start, start + word.length);
    at = start + word.length;
    opening = "";
  }

  /** @param {Element} e */
  function walk(e) {
    const style = getComputedStyle(e);
    if (e.matches("textarea") || (style.display !== "contents" && !e.checkVisibility())) return;
    const [before, after] = marks.get(e) ?? ["", ""];
    const from = at;
    const pending = opening;
    opening += before;
    for (const child of e.childNodes) {
      if (child instanceof Element) walk(child);
      else if (child instanceof Text && style.visibility === "visible") child.data.match(/\S+/g)?.forEach(take);
    }
    if (at > from) text += after;
    else opening = pending;
  }

  walk(message);
  return { text: text + plain.slice(at), plain };
}
