-- require("praxis.devtools") runs a turn with an agent in a web page. Start reading at devtools.transact. Its
-- steps are in praxis/devtools/: place.lua keeps the tab on the right conversation, input.lua types the prompt,
-- and answer.lua waits for the answer, using watch.lua (the page's content) and requests.lua (its network
-- traffic).

local answer = require("praxis.devtools.answer")
local input = require("praxis.devtools.input")
local place = require("praxis.devtools.place")
local requests = require("praxis.devtools.requests")
local watch = require("praxis.devtools.watch")

local devtools = {}

---@class praxis.ResponseState
---@field response string? the answer, once it is complete
---@field is_generating boolean?
---@field has_new_messages boolean?
---@field text string? the answer so far, for the pane

---@class praxis.Adapter
---@field input_selector string
---@field message_selector string
---@field check_response_state fun(handle: string, initial_count: integer, view: devtools.View): praxis.ResponseState?
---@field wait_for_rest? fun(handle: string): boolean waits for the end of an earlier answer, and tells whether there was one
---@field wait_for_submit_ready? fun(handle: string)
---@field submit? fun(handle: string) sends in place of Enter
---@field sign_in_selector? string
---@field generating_selector? string
---@field keeps_conversation? boolean every prompt goes to one conversation, and not only to one site
---@field timeout_secs? number how long the page may show no progress

--- Starts a program with a debug port, and attaches to its page.
---@param config table as for praxis.cdp_spawn_and_connect
---@return string handle
function devtools.connect(config)
  return praxis.cdp_spawn_and_connect(config)
end

---@param handle string
function devtools.close(handle)
  input.forget(handle)
  place.forget(handle)
  praxis.cdp_close(handle)
end

local SWAP_UNFINISHED = [[
/** @param {number|false} count the number of messages before an unanswered prompt @returns {number|false} the previous value */
function (count) {
  const slot = Symbol.for("crux.unfinished"), was = window[slot] ?? false;
  window[slot] = count;
  return was;
}]]

--- Waits for the answer to an interrupted or failed turn, which could be mistaken for the next turn's. The
--- marker for such a turn is stored in the page, since an attached page outlives its session.
---@param handle string
---@param adapter praxis.Adapter
---@return boolean waited
local function await_unfinished(handle, adapter)
  local count = input.read(handle, SWAP_UNFINISHED, false)
  local function is_generating()
    local ok, state = pcall(adapter.check_response_state, handle, count)
    return ok and state and state.is_generating
  end
  if not (count and is_generating()) then
    return false
  end
  input.read(handle, SWAP_UNFINISHED, count) -- this wait may be interrupted too
  praxis.stream("warning", "Waiting for the page to finish an earlier answer.")
  input.wait(function(waited)
    if waited > input.limit(adapter) then
      input.read(handle, SWAP_UNFINISHED, false) -- so that a faulty adapter does not fail every later message
      praxis.fail(("the page was still writing an earlier answer after %g s, so the prompt was not sent"):format(input.limit(adapter)))
    end
    return is_generating() and "" or nil
  end)
  return true
end

---@param handle string
local function finish(handle)
  praxis.cdp_call(handle, SWAP_UNFINISHED, false)
  watch.finish(handle)
  praxis.cdp_watch_requests(handle, nil)
end

--- Sends a prompt, once, and returns the answer when generation has stopped.
---@param handle string
---@param adapter praxis.Adapter
---@param prompt string
---@return string
function devtools.transact(handle, adapter, prompt)
  for field, kind in pairs({ input_selector = "string", message_selector = "string", check_response_state = "function" }) do
    if type(adapter) ~= "table" or type(adapter[field]) ~= kind then
      error(("devtools.transact needs an adapter whose %s is a %s"):format(field, kind), 2)
    end
  end
  local here = place.enter(handle, adapter)
  if (adapter.wait_for_rest or await_unfinished)(handle, adapter) then
    here = place.enter(handle, adapter)
  end
  local before = answer.last_message(handle, adapter)
  input.type(handle, adapter, here.origin, prompt)
  if adapter.wait_for_submit_ready then
    adapter.wait_for_submit_ready(handle)
  end
  input.read(handle, SWAP_UNFINISHED, before.count)
  local turn = { handle = handle, adapter = adapter, prompt = prompt, here = here, before = before }
  turn.judge = requests.follow(handle, prompt)
  if not place.holds(handle, adapter) then
    input.withdraw(handle, adapter)
    praxis.fail("the tab left the agent's conversation while the prompt was typed, so it was not sent")
  end
  turn.look = watch.begin(handle, prompt)
  input.confirm(handle, adapter, here.origin, prompt)
  if adapter.submit then
    adapter.submit(handle)
  else
    praxis.cdp_press_key(handle, adapter.input_selector, "Enter")
  end
  local response = answer.await(turn)
  input.forget(handle)
  pcall(finish, handle) -- the answer is valid even if the page has closed
  return response
end

return devtools
