-- Handles a page's input box: waits until it is present and empty, and types the prompt into it.

local input = {}

--- For this many seconds, a missing input is assumed to mean that the page is still loading.
local LOADING_GRACE = 2

local DESCRIBE_INPUT = require("praxis.devtools.box")

--- The text that crux last typed into each page's input, by handle. It is kept until the turn is answered.
---@type table<string, string?>
local typed = {}

--- Returns seconds since an arbitrary start. In this VM, os.clock is elapsed time and not CPU time.
input.now = os.clock

--- Like praxis.cdp_call, but retries while the page navigates. The script must be safe to repeat.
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

--- Raises an error if the page has hung or closed, but not if it is only navigating.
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

--- Describes the input or, if it is missing, the page. See box.js.
---@param handle string
---@param adapter praxis.Adapter
---@param ask table?
---@return table
function input.look(handle, adapter, ask)
  ask = ask or {}
  ask.input = adapter.input_selector
  ask.sign_in = adapter.sign_in_selector
  return input.read(handle, DESCRIBE_INPUT, ask)
end

--- Reports whether the input still holds exactly what crux typed.
---@param handle string
---@param adapter praxis.Adapter
---@return boolean
function input.holds_own(handle, adapter)
  return typed[handle] ~= nil and input.look(handle, adapter).text == typed[handle]
end

--- Takes a prompt that was not sent out of the input, unless someone has changed it.
---@param handle string
---@param adapter praxis.Adapter
function input.withdraw(handle, adapter)
  if input.holds_own(handle, adapter) then
    input.look(handle, adapter, { act = "select" })
    praxis.cdp_press_key(handle, adapter.input_selector, "Backspace")
  end
  typed[handle] = nil
end

--- Polls `get_blocker` until it returns nil. Any text that it returns is shown as what a person must do.
---@param get_blocker fun(waited: number): string? returns "" to wait without asking a person
function input.wait(get_blocker)
  local began = input.now()
  local shown = ""
  while true do
    local waited = input.now() - began
    local message = get_blocker(waited)
    if (message or "") ~= shown then
      shown = message or ""
      praxis.stream("waiting", shown)
    end
    if not message then
      return
    end
    praxis.sleep_ms(waited < LOADING_GRACE and 25 or 250)
  end
end

---@param page table the result of input.look
---@return string
local function sign_in_message(page)
  if page.hidden then
    return "sign in at " .. page.place .. ", but the browser has no visible window: start the team once where there is "
      .. "a display, without browser.headless, or attach to a browser of your own with browser.port"
  end
  return "sign in at " .. page.place .. " in the agent's browser window; crux then continues by itself"
end

---@param page table the result of input.look
---@param selector string
---@return string
local function missing_input_message(page, selector)
  if page.found then
    return ("the input '%s' at %s is disabled"):format(selector, page.place)
  elseif page.place:find("^chrome%-error:") then
    return ("the page did not load, so there is no input '%s'; check browser.url"):format(selector)
  elseif page.foreign then
    return ("the tab shows %s, which is not the agent's site"):format(page.place)
  end
  return ("no input matches '%s' at %s; correct that selector (browser.input), or if the page wants it, %s")
    :format(selector, page.place, page.hidden and "sign in, which needs a visible window: a display, and no browser.headless"
      or "sign in there")
end

--- Waits for the input. A sign-in may take any time; any other absence is an error after `limit` seconds.
---@param handle string
---@param adapter praxis.Adapter
---@param limit number
---@param site {origin: string?, anywhere: boolean?} where an input counts, as in box.js
---@param busy? fun(page: table): string? any other reason to wait, once the input is present
---@return boolean person_acted a person has signed in, or has dealt with what `busy` named
function input.await(handle, adapter, limit, site, busy)
  local selector = adapter.input_selector
  local last_ok_at = 0
  local signing_in = nil
  local person_acted = false
  input.wait(function(waited)
    local page = input.look(handle, adapter, site)
    if page.signed_out or page.asks_sign_in and (signing_in or waited > LOADING_GRACE / 4) then
      last_ok_at = waited
      signing_in = sign_in_message(page)
      person_acted = true
      return signing_in
    elseif page.found and not page.locked then
      local message = busy and busy(page)
      last_ok_at = waited
      signing_in = nil
      person_acted = person_acted or (message or "") ~= ""
      return message
    elseif waited - last_ok_at > limit then
      praxis.fail(missing_input_message(page, selector))
    end
    return waited - last_ok_at > LOADING_GRACE and missing_input_message(page, selector) or signing_in or ""
  end)
  return person_acted
end

--- Waits until the input is present and holds no person's draft.
---@param handle string
---@param adapter praxis.Adapter
---@param origin string
---@return boolean person_acted as for `await`
function input.await_empty(handle, adapter, origin)
  return input.await(handle, adapter, input.limit(adapter), { origin = origin }, function(page)
    if page.text == "" then
      return nil
    elseif page.text == typed[handle] then
      input.withdraw(handle, adapter)
      return ""
    end
    return "a draft is in the page's input; send it or clear it there"
  end)
end

--- Reads the input back, and remembers its text if crux typed all of it.
---@param handle string
---@param adapter praxis.Adapter
---@param origin string
---@param prompt string
---@return table
local function read_back(handle, adapter, origin, prompt)
  local page = input.look(handle, adapter, { origin = origin, prompt = prompt })
  typed[handle] = page.found and page.holds ~= "more" and page.text or nil
  return page
end

---@param handle string
---@param adapter praxis.Adapter
---@param origin string
---@param prompt string
function input.type(handle, adapter, origin, prompt)
  local page = input.look(handle, adapter, { origin = origin, act = "focus" })
  if not page.found then
    praxis.fail(missing_input_message(page, adapter.input_selector))
  elseif not page.focused then
    -- A click may hit something that covers the input, so click only if focus() did not work.
    praxis.cdp_click(handle, adapter.input_selector)
  end
  praxis.cdp_type_text(handle, prompt)
  read_back(handle, adapter, origin, prompt)
end

--- Raises an error unless the input holds the whole prompt and no more.
---@param handle string
---@param adapter praxis.Adapter
---@param origin string
---@param prompt string
function input.confirm(handle, adapter, origin, prompt)
  local page = read_back(handle, adapter, origin, prompt)
  if not page.found or page.text == "" then
    praxis.fail(("the prompt did not stay in '%s', and was not sent; check that this selector names the box itself")
      :format(adapter.input_selector))
  elseif page.holds == "more" then
    praxis.fail("someone typed in the page's input beside the prompt, so nothing was sent; clear it there, and retry")
  elseif page.holds == "less" then
    input.withdraw(handle, adapter)
    praxis.fail(("the page's input kept only %d of the prompt's %d characters, so nothing was sent; send a shorter text")
      :format(page.kept, page.given))
  end
end

return input
