-- A session with a chat page that is described by a URL and selectors.

local answer = require("praxis.builtin.page_answer")
local devtools = require("praxis.devtools")
local input = require("praxis.devtools.input")
local place = require("praxis.devtools.place")
local watch = require("praxis.devtools.watch")

local session = {}

---The keys of the team file's `browser` section.
---@class builtin.Page
---@field url string?
---@field input string
---@field message string
---@field generating string?
---@field submit string?
---@field sign_in string?
---@field binary string?
---@field port integer?
---@field match string?
---@field headless boolean?
---@field settle number? in seconds
---@field timeout number? in seconds

---The handle is stored as `tab`, not `cdp_handle`. An interrupt closes a `cdp_handle`, which would end the
---browser and lose the conversation.
---@class builtin.PageState
---@field page builtin.Page
---@field tab string
---@field unfinished boolean? the last prompt was sent, and its answer not read

--- Returns a connector's defaults, overridden by the team file's `browser` section.
---@param ctx praxis.Context
---@param defaults table
---@return builtin.Page
function session.describe(ctx, defaults)
  local page = {}
  for _, layer in ipairs({ defaults, ctx.browser }) do
    for key, value in pairs(layer) do
      page[key] = value
    end
  end
  if ctx.browser.url and not ctx.browser.match then
    page.match = nil -- the default match fits only the default URL
  elseif ctx.browser.port and ctx.browser.match and not ctx.browser.url then
    page.url = nil -- the default URL fits only the default match
  end
  return page
end

---@param page builtin.Page
---@return table adapter without its functions
local function adapter_of(page)
  return {
    input_selector = page.input, message_selector = page.message, generating_selector = page.generating,
    sign_in_selector = page.sign_in, timeout_secs = page.timeout, keeps_conversation = true,
  }
end

---@param ctx praxis.Context
---@param page builtin.Page
---@return string handle
local function connect(ctx, page)
  if page.port then
    return praxis.cdp_connect(page.port, page.match or page.url, page.url)
  end
  local program = page.binary or praxis.find_browser()
  if not program then
    error("found no browser; install Chromium, Chrome or Edge, or name one in browser.binary", 0)
  end
  return devtools.connect({
    process_path = program, args = ctx.args, profile = true, url = page.url, match = page.match, headless = page.headless,
  })
end

--- Opens the page, and returns once it can take a prompt.
---@param ctx praxis.Context
---@param page builtin.Page
---@return builtin.PageState
function session.open(ctx, page)
  local tab = connect(ctx, page)
  local adapter = adapter_of(page)
  -- A person may be on a sign-in page that crux does not recognize, so an interactive session has no timeout.
  place.bind(tab, adapter, ctx.interactive and math.huge or input.limit(adapter))
  return { page = page, tab = tab }
end

--- Waits until the page has finished an earlier answer. If crux abandoned that answer, this stops it.
---@param state builtin.PageState
---@return boolean waited
local function await_idle(state)
  local limit = input.limit(adapter_of(state.page))
  local was_generating = false
  input.wait(function(waited)
    local stop = state.unfinished
    state.unfinished = false
    if not watch.status(state.tab, { stop = stop }).generating then
      return nil
    elseif waited > limit then
      praxis.fail(("the page was still writing an earlier answer after %g s, so the prompt was not sent; if it is not, correct '%s'")
        :format(limit, state.page.generating or "aria-busy"))
    end
    was_generating = true
    return ""
  end)
  return was_generating
end

local CAN_SEND = [[
/** @param {string} selector @returns {boolean} */
function (selector) {
  return [...document.querySelectorAll(selector)].some(
    (e) => e.getClientRects().length > 0 && !e.closest(":disabled, [aria-disabled=true]"));
}]]

---@param state builtin.PageState
local function await_button(state)
  input.wait(function(waited)
    if input.read(state.tab, CAN_SEND, state.page.submit) then
      return nil
    elseif waited > math.min(input.limit(adapter_of(state.page)), 10) then
      praxis.fail(("no enabled button matches '%s', so the prompt was not sent; correct browser.submit"):format(state.page.submit))
    end
    return ""
  end)
end

--- Implements a connector's session_transact.
---@param _ praxis.Context
---@param state builtin.PageState
---@param prompt string
---@return praxis.Turn
function session.transact(_, state, prompt)
  local page = state.page
  local tab = state.tab
  local adapter = adapter_of(page)
  adapter.check_response_state = answer.follow(page)
  function adapter.wait_for_rest()
    return await_idle(state)
  end
  function adapter.wait_for_submit_ready()
    if page.submit then
      await_button(state)
    end
  end
  function adapter.submit()
    state.unfinished = true
    if page.submit then
      praxis.cdp_click(tab, page.submit)
    else
      praxis.cdp_press_key(tab, page.input, "Enter")
    end
  end
  local response = devtools.transact(tab, adapter, prompt)
  state.unfinished = false
  return { response = response, state = state }
end

--- Implements a connector's session_close.
---@param _ praxis.Context
---@param state builtin.PageState
function session.close(_, state)
  devtools.close(state.tab)
end

return session
