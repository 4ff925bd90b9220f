-- require("praxis.devtools"): a turn with an agent in a web page.

local input = require("praxis.devtools.input")
local stream = require("praxis.devtools.stream")

local devtools = {}

--- Seconds for which an adapter's check may fail, as it does while its page reloads.
local LONGEST_FAULT = 5

---@class praxis.ResponseState
---@field response string? the answer, once it is complete
---@field is_generating boolean?
---@field has_new_messages boolean?
---@field text string? the answer so far, for the pane

---@class praxis.Adapter
---@field input_selector string
---@field message_selector string
---@field check_response_state fun(handle: string, initial_count: integer): praxis.ResponseState?
---@field wait_for_submit_ready? fun(handle: string)
---@field submit? fun(handle: string) sends in place of Enter
---@field sign_in_selector? string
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
  praxis.cdp_close(handle)
end

local LAST_MESSAGE = [[
/** @param {string} selector @returns {{count: number, text: string}} */
function (selector) {
  const all = document.querySelectorAll(selector);
  return { count: all.length, text: (all[all.length - 1]?.innerText ?? "").trim() };
}]]

---@class devtools.Turn
---@field handle string
---@field adapter praxis.Adapter
---@field prompt string
---@field before {count: integer, text: string} the messages before the prompt
---@field failing_since number?

--- Asks the adapter, and reads the text so far where it gives none.
---@param turn devtools.Turn
---@return praxis.ResponseState
local function check(turn)
  local state = turn.adapter.check_response_state(turn.handle, turn.before.count) or {}
  local text = state.text or state.has_new_messages and state.response
  if not text and state.has_new_messages then
    local last = praxis.cdp_call(turn.handle, LAST_MESSAGE, turn.adapter.message_selector)
    text = last.count > turn.before.count and last.text ~= turn.prompt and last.text
  end
  return { response = state.response, is_generating = state.is_generating, has_new_messages = state.has_new_messages, text = text or "" }
end

--- Is `check`, but gives nil for a fault that may pass.
---@param turn devtools.Turn
---@return praxis.ResponseState?
local function poll(turn)
  local began = input.now()
  local ok, state = pcall(check, turn)
  if ok then
    turn.failing_since = nil
    return state
  end
  input.require_page(turn.handle)
  turn.failing_since = turn.failing_since or began
  if input.now() - turn.failing_since > LONGEST_FAULT then
    error(state, 0)
  end
  return nil
end

--- Reads an answer once more. An adapter that asks the page in several calls may
--- have read the text before generation stopped.
---@param turn devtools.Turn
---@param first praxis.ResponseState
---@return string|false|nil
local function reread(turn, first)
  local second = poll(turn)
  return second and not second.is_generating and (second.response or second.text == first.text and first.response)
end

---@param turn devtools.Turn
---@param limit number
---@return string
local function why_unanswered(turn, limit)
  local adapter = turn.adapter
  if input.holds_own(turn.handle, adapter.input_selector) then
    return ("the page did not take the prompt within %g s; if it sends by a button, name that in browser.submit"):format(limit)
  end
  return ("the page showed no finished answer in '%s' for %g s; the prompt was sent once and is not sent again. "
    .. "Check that selector, or raise browser.timeout"):format(adapter.message_selector, limit)
end

---@param turn devtools.Turn
---@return string
local function await_answer(turn)
  local limit, show = input.limit(turn.adapter), stream.new()
  local began = input.now()
  local progress, text, generated, generating, stopping = began, "", false, false, false
  while true do
    -- A quick answer is seen at once, and a long one costs 14 looks a second. An
    -- adapter may want a second look once generation has stopped.
    praxis.sleep_ms(stopping and 20 or math.min(15 + (input.now() - began) * 10, 70))
    local state = poll(turn)
    if state then
      stopping, generating = generating and not state.is_generating, not not state.is_generating
      generated = generated or generating
      -- Some adapters give the last message whether or not it is this turn's.
      local stale = state.has_new_messages == false and not generated and state.response == turn.before.text
      local response = state.response and not state.is_generating and not stale and reread(turn, state)
      if response then
        show(tostring(response), true)
        return response
      end
      if state.is_generating or state.text ~= text then
        progress, text = input.now(), state.text or ""
      end
      show(text)
    end
    if input.now() - progress > limit then
      praxis.cdp_fail(why_unanswered(turn, limit))
    end
  end
end

local SWAP_UNFINISHED = [[
/** @param {number|false} count the messages before a prompt whose answer is not read yet @returns {number|false} the last one given */
function (count) {
  const slot = Symbol.for("crux.unfinished"), was = window[slot] ?? false;
  window[slot] = count;
  return was;
}]]

--- Waits for an answer that an interrupted or failed turn left behind, which could pass for the
--- next one's. The note of it is in the page, since an attached page outlives its session.
---@param handle string
---@param adapter praxis.Adapter
local function await_unfinished(handle, adapter)
  local count = input.read(handle, SWAP_UNFINISHED, false)
  local function generating()
    local ok, state = pcall(adapter.check_response_state, handle, count)
    return ok and state and state.is_generating
  end
  if not (count and generating()) then
    return
  end
  input.read(handle, SWAP_UNFINISHED, count) -- this wait may be interrupted too
  praxis.stream("warning", "Waiting for the page to finish an earlier answer.")
  input.wait(function(waited)
    if waited > input.limit(adapter) then
      input.read(handle, SWAP_UNFINISHED, false) -- an adapter that is wrong must not fail every message
      praxis.cdp_fail(("the page was still writing an earlier answer after %g s, so the prompt was not sent"):format(input.limit(adapter)))
    end
    return generating() and "" or nil
  end)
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
  await_unfinished(handle, adapter)
  input.await_empty(handle, adapter)
  local before = input.read(handle, LAST_MESSAGE, adapter.message_selector)
  input.type(handle, adapter.input_selector, prompt)
  if adapter.wait_for_submit_ready then
    adapter.wait_for_submit_ready(handle)
  end
  input.read(handle, SWAP_UNFINISHED, before.count)
  input.confirm(handle, adapter.input_selector, prompt)
  if adapter.submit then
    adapter.submit(handle)
  else
    praxis.cdp_press_key(handle, adapter.input_selector, "Enter")
  end
  local answer = await_answer({ handle = handle, adapter = adapter, prompt = prompt, before = before })
  input.forget(handle)
  pcall(praxis.cdp_call, handle, SWAP_UNFINISHED, false) -- a page that has gone does not undo its answer
  return answer
end

return devtools
