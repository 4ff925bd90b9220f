-- A page's box for the prompt: waiting until it is there and empty, and typing into it.

local input = {}

--- Seconds for which a missing input is taken for a page that is still loading.
local LOADING = 2

local LOOK = [[
/** @param {{input: string, sign_in?: string, prompt?: string, act?: "focus"|"select"}} ask */
function (ask) {
  /** @param {string=} selector @returns {HTMLElement[]} */
  const shown = (selector) => selector ? [...document.querySelectorAll(selector)].filter(
    (e) => e.getClientRects().length > 0 && getComputedStyle(e).visibility !== "hidden") : [];
  const page = {
    place: location.href.replace(/[?#].*/, ""),
    hidden: navigator.userAgent.includes("Headless"),
    signed_out: shown(ask.sign_in).length > 0,
  };
  const match = document.readyState !== "loading" && shown(ask.input)[0];
  if (!match) {
    page.asks_sign_in = /\b(log-?[io]n|sign-?in|sso|oauth2?|auth|authorize)\b/i.test(location.host + location.pathname)
      || shown("input[type=password], input[type=email], input[autocomplete=one-time-code]").length > 0
      || shown("a, button, h1, h2").some((e) => /^\s*(please )?(log|sign) ?in\b/i.test(e.textContent));
    return page;
  }
  const editable = "textarea, input, [contenteditable]:not([contenteditable=false])";
  const box = match.matches(editable) ? match : match.querySelector(editable) ?? match;
  if (ask.act) box.focus();
  if (ask.act === "select") box.select ? box.select() : getSelection().selectAllChildren(box);
  const plain = box.matches("textarea, input"), copy = box.cloneNode(true);
  copy.querySelectorAll("[data-slate-placeholder], [aria-hidden=true]").forEach((e) => e.remove());
  const text = (plain ? box.value : copy.textContent).replace(/[\u200b\ufeff]/g, "").trim();
  // An editor turns Markdown's signs and a list's numbers into markup, so only letters compare.
  const letters = (/** @type {string} */ s) => s.replace(/\P{L}/gu, "").length;
  return {
    ...page, text, found: true, locked: box.disabled || box.readOnly, focused: box.contains(document.activeElement),
    surplus: letters(text) - letters(ask.prompt ?? ""),
  };
}]]

--- What crux last left in each page's input, by handle, until its turn is answered.
---@type table<string, string?>
local typed = {}

--- Seconds since some start. In this VM os.clock is the time passed, not the CPU's.
input.now = os.clock

--- Is praxis.cdp_call for a function that can be repeated, and follows the page through redirects.
---@param handle string
---@param script string
---@param argument any
---@return any
function input.read(handle, script, argument)
  for _ = 1, 5 do
    local ok, value = pcall(praxis.cdp_call, handle, script, argument)
    if ok then
      return value
    end
    input.require_page(handle)
  end
  return praxis.cdp_call(handle, script, argument)
end

--- Raises an error if the page has hung or gone, and none if it only navigates.
---@param handle string
function input.require_page(handle)
  praxis.cdp_find_elements(handle, "html")
end

---@param adapter praxis.Adapter
---@return number seconds for which its page may show no progress
function input.limit(adapter)
  return adapter.timeout_secs or 120
end

---@param handle string
function input.forget(handle)
  typed[handle] = nil
end

--- Tells whether the input holds a prompt of crux's that nobody has changed.
---@param handle string
---@param selector string
---@return boolean
function input.holds_own(handle, selector)
  return typed[handle] ~= nil and input.read(handle, LOOK, { input = selector }).text == typed[handle]
end

--- Asks `obstacle` until it gives nil, and shows its words meanwhile as what a person must do.
---@param obstacle fun(waited: number): string? "" for something that needs nobody
function input.wait(obstacle)
  local began, said = input.now(), ""
  while true do
    local waited = input.now() - began
    local words = obstacle(waited)
    if (words or "") ~= said then
      said = words or ""
      praxis.stream("waiting", said)
    end
    if not words then
      return
    end
    praxis.sleep_ms(waited < LOADING and 25 or 250)
  end
end

---@param page table what LOOK gave
---@return string
local function sign_in_words(page)
  if page.hidden then
    return "sign in at " .. page.place .. ", but the browser has no visible window: start the team once where there is "
      .. "a display, without browser.headless, or attach to a browser of your own with browser.port"
  end
  return "sign in at " .. page.place .. " in the agent's browser window; crux then goes on by itself"
end

---@param page table what LOOK gave
---@param selector string
---@return string
local function missing_words(page, selector)
  if page.found then
    return ("the input '%s' at %s is disabled"):format(selector, page.place)
  elseif page.place:find("^chrome%-error:") then
    return ("the page did not load, so there is no input '%s'; check browser.url"):format(selector)
  end
  return ("no input matches '%s' at %s; correct that selector (browser.input), or if the page wants it, %s")
    :format(selector, page.place, page.hidden and "sign in, which needs a visible window: a display, and no browser.headless"
      or "sign in there")
end

--- Waits for the input. A sign-in may take any time; any other absence is an error after `limit` seconds.
---@param handle string
---@param adapter praxis.Adapter
---@param limit number
---@param busy? fun(page: table): string? what else stands in the way, once the input is there
function input.await(handle, adapter, limit, busy)
  local selector, explained, signing_in = adapter.input_selector, 0, nil
  input.wait(function(waited)
    local page = input.read(handle, LOOK, { input = selector, sign_in = adapter.sign_in_selector })
    if page.signed_out or page.asks_sign_in and (signing_in or waited > LOADING / 4) then
      explained, signing_in = waited, sign_in_words(page)
      return signing_in
    elseif page.found and not page.locked then
      explained, signing_in = waited, nil
      return busy and busy(page)
    elseif waited - explained > limit then
      praxis.cdp_fail(missing_words(page, selector))
    end
    return waited - explained > LOADING and missing_words(page, selector) or signing_in or ""
  end)
end

--- Waits until the input is there and holds nothing of a person's.
---@param handle string
---@param adapter praxis.Adapter
function input.await_empty(handle, adapter)
  local selector = adapter.input_selector
  input.await(handle, adapter, input.limit(adapter), function(page)
    if page.text == "" then
      return nil
    elseif page.text == typed[handle] then
      typed[handle] = nil
      input.read(handle, LOOK, { input = selector, act = "select" })
      praxis.cdp_press_key(handle, selector, "Backspace")
      return ""
    end
    return "a draft is in the page's input; send it or clear it there"
  end)
end

---@param handle string
---@param selector string
---@param prompt string
function input.type(handle, selector, prompt)
  -- A click may land on whatever covers the input, so it is only for one that takes no focus.
  if not input.read(handle, LOOK, { input = selector, act = "focus" }).focused then
    praxis.cdp_click(handle, selector)
  end
  praxis.cdp_type_text(handle, prompt)
  local page = input.read(handle, LOOK, { input = selector, prompt = prompt })
  typed[handle] = page.found and page.surplus <= 0 and page.text or nil
end

--- Raises an error unless the input holds the prompt and no more.
---@param handle string
---@param selector string
---@param prompt string
function input.confirm(handle, selector, prompt)
  local page = input.read(handle, LOOK, { input = selector, prompt = prompt })
  if not page.found or page.text == "" then
    praxis.cdp_fail(("the prompt did not stay in '%s', and was not sent; check that this selector names the box itself"):format(selector))
  elseif page.surplus > 0 then
    praxis.cdp_fail("someone typed in the page's input beside the prompt, so nothing was sent; clear it there, and retry")
  end
end

return input
