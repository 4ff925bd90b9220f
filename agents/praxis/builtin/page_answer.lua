-- Finds a turn's answer among a page's messages, by selectors alone.

local input = require("praxis.devtools.input")

local answer = {}

--- Seconds without a change that end an answer: where nothing says that it is being
--- written, after such a sign has gone, and where the text went on after that.
local SETTLE, AFTER_SIGN, AFTER_LATE_TEXT = 2, 0.02, 0.3

--- How many of the last messages are remembered across a reload.
local REMEMBERED = 12

local LOOK = [[
/**
 * @param {{message: string, generating?: string, remembered: number, stop?: boolean,
 *   prompt?: string, before?: {count: number, keys: string[], head: string, length: number} }} ask
 *   `prompt` begins a turn, and its result is the `before` of each later look.
 */
function (ask) {
  /** @param {Element} e */
  const shows = (e) => e.getClientRects().length > 0 && getComputedStyle(e).visibility !== "hidden";
  const sign = () => ask.generating && [...document.querySelectorAll(ask.generating)].find(shows);
  const messages = () => [...document.querySelectorAll(ask.message)].filter((e) => !e.parentElement?.closest(ask.message));
  const all = messages(), last = all[all.length - 1];
  const busy = Boolean(last?.closest("[aria-busy=true]") || last?.querySelector("[aria-busy=true]"));
  /** @param {string} text without what rendering it as Markdown would change */
  const bare = (text) => text.replace(/[\s*_`#>~\u200b-]+|\d+[.)]/g, "");
  /** @param {string} text @returns {string} its start, with no half of a character */
  const start = (text) => bare(text.slice(0, 600)).slice(0, 120).replace(/\p{Cs}/gu, "");
  /** @param {Element} e */
  const key = (e) => start(e.textContent);
  const generating = Boolean(sign()), begins = ask.prompt !== undefined;
  if (ask.stop) sign()?.closest("button, [role=button]")?.click();
  if (!ask.before && !begins) return { count: all.length, generating: generating || busy, lost: location.protocol === "chrome-error:" };

  /** @param {Element[]} list @returns {Element[]|false} what follows the last old message, if that is still there */
  function afterKept(list) {
    const { old, lastKey } = window[slot];
    const kept = list.findLastIndex((e, i) => old.has(e) && old.get(e) === lastKey && (i < list.length - 1 || key(e).startsWith(lastKey)));
    return kept >= 0 && !list.slice(kept + 1).some((e) => old.has(e)) && list.slice(kept + 1);
  }

  /** Notes what may be gone by the next look: the sign, and the old message that the new ones follow. */
  function watch() {
    const turn = window[slot];
    turn.signalled ||= Boolean(sign());
    const added = turn.seeking && afterKept(messages());
    for (const e of added || []) turn.fresh.add(e);
    turn.seeking = added && added.length === 0;
    if (!turn.seeking && (turn.signalled || !ask.generating)) turn.watcher.disconnect();
  }

  // What is known of this turn lasts as long as the document.
  const slot = Symbol.for("crux.turn");
  if (begins || !window[slot]) {
    window[slot]?.watcher.disconnect();
    const old = new WeakMap(begins ? all.map((e) => [e, key(e)]) : []);
    const watcher = new MutationObserver(watch);
    watcher.observe(document, { subtree: true, childList: true, attributes: Boolean(ask.generating) });
    window[slot] = {
      old, lastKey: old.get(last), fresh: new WeakSet(), answers: new WeakSet(), watcher, seeking: begins, signalled: false,
    };
  }
  const turn = window[slot];
  if (begins) {
    return { count: all.length, keys: all.slice(-ask.remembered).map(key), head: start(ask.prompt), length: bare(ask.prompt).length };
  }

  /** The messages after the old ones, which the page may have dropped, drawn anew or reused. @returns {Element[]} */
  function newer() {
    const { count, keys } = ask.before;
    const known = all.findIndex((e) => turn.fresh.has(e));
    if (known >= 0) return all.slice(known);
    if (count === 0) return all;
    const added = afterKept(all);
    if (added) return added;
    const now = all.map(key);
    const endsAt = (/** @type {number} */ end) => keys.slice(-end).every((k, i, tail) => now[end - tail.length + i] === k);
    for (let end = Math.min(count, all.length); end > 0; end--) if (endsAt(end)) return all.slice(end);
    if (all.length > count) return all.slice(count);
    const at = now.findLastIndex(Boolean);
    return at < 0 || keys.includes(now[at]) && !turn.signalled ? [] : all.slice(at);
  }

  /** Tells the user's own bubble from an answer that repeats the prompt. @param {Element} e @param {boolean} followed */
  function isOwn(e, followed) {
    if (turn.answers.has(e)) return false;
    const { head, length } = ask.before, text = bare(e.textContent), at = text.indexOf(head);
    if (at < 0 || at > 40) {
      if (text && !followed) turn.answers.add(e); // a bubble has its whole text at once
      return false;
    }
    const names = [...e.attributes].filter((a) => /^(class$|id$|data-)/.test(a.name)).map((a) => a.value).join(" ");
    if (/(^|[^a-z])(user|human|me|mine|outgoing)($|[^a-z])/i.test(names)) return true;
    if (/(^|[^a-z])(assistant|bot|ai|answer|reply|response)($|[^a-z])/i.test(names)) return false;
    if (text.length - length > 60) return false;
    if (followed) return true;
    const above = e.previousElementSibling ?? e.parentElement?.previousElementSibling;
    if (above && !above.matches(ask.message) && !above.querySelector(ask.message) && bare(above.textContent).includes(head)) return false;
    return !turn.signalled || generating || text.length === length;
  }

  const fresh = newer();
  fresh.forEach((e) => turn.fresh.add(e));
  if (fresh.length > 0 && isOwn(fresh[0], fresh.length > 1)) fresh.shift();
  const text = fresh.map((e) => e.innerText.trim()).filter(Boolean).join("\n\n");
  turn.signalled ||= generating || busy && text !== "";
  return { text, generating: generating || busy || document.readyState === "loading", signalled: turn.signalled };
}]]

---@param handle string
---@param page builtin.Page
---@param ask table
---@return table
local function look(handle, page, ask)
  ask.message, ask.generating, ask.remembered = page.message, page.generating, REMEMBERED
  return input.read(handle, LOOK, ask)
end

--- Tells how many messages there are, whether one is being written, and whether the page failed to load.
---@param handle string
---@param page builtin.Page
---@param stop boolean? also press `generating`, if it is a button
---@return {count: integer, generating: boolean, lost: boolean}
function answer.status(handle, page, stop)
  return look(handle, page, { stop = stop })
end

--- Notes the messages so far, and returns the check_response_state of the turn that follows them.
---@param handle string
---@param page builtin.Page
---@param prompt string
---@return fun(): praxis.ResponseState
function answer.follow(handle, page, prompt)
  local before = look(handle, page, { prompt = prompt })
  local last, changed, quiet = {}, input.now(), AFTER_SIGN
  return function()
    local now = look(handle, page, { before = before })
    if now.generating then
      changed, quiet = input.now(), AFTER_SIGN
    elseif last.generating or now.text ~= last.text then
      changed = input.now()
      if last.signalled and not last.generating then
        quiet = AFTER_LATE_TEXT
      end
    end
    last = now
    local still = not now.generating and input.now() - changed >= (now.signalled and quiet or page.settle or SETTLE)
    return {
      response = still and now.text ~= "" and now.text or nil,
      text = now.text, is_generating = now.generating, has_new_messages = now.text ~= "",
    }
  end
end

return answer
