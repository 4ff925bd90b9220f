-- Waits for a turn's answer. The adapter reads the answer, and this module checks that it is complete and
-- belongs to this prompt.

local input = require("praxis.devtools.input")
local place = require("praxis.devtools.place")
local stream = require("praxis.devtools.stream")

local answer = {}

-- All durations are in seconds.

--- How long an adapter's check may keep failing, as it does while its page reloads.
local CHECK_ERROR_TIMEOUT = 5
--- How long the page may show something other than the turn.
local ABSENCE_TIMEOUT = 5
--- How long a page gets to draw the end of a response.
local DRAW_DELAY = 0.15
--- How long to wait for an open request that may have nothing to do with the answer.
local MAYBE_OPEN_TIMEOUT = 15
--- How long the text must stay unchanged if its end differs from the response's end.
local CATCH_UP_DELAY = 1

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
---@field here devtools.Place
---@field before {count: integer, text: string} the messages before the prompt
---@field look fun(): devtools.View
---@field judge fun(text: string, view: devtools.View): devtools.Verdict
---@field generated boolean? the page has shown that it is generating
---@field failing_since number?
---@field absent_since number?

---@class devtools.Look: praxis.ResponseState
---@field view devtools.View
---@field verdict devtools.Verdict

---@param handle string
---@param adapter praxis.Adapter
---@return {count: integer, text: string}
function answer.last_message(handle, adapter)
  return input.read(handle, LAST_MESSAGE, adapter.message_selector)
end

--- Reads the page once. It calls the adapter unless the page has left the turn, and uses the observer's text if
--- the adapter returns none.
---@param turn devtools.Turn
---@return devtools.Look
local function check(turn)
  local view = turn.look()
  view.lost = view.lost or place.origin(view.address) ~= turn.here.origin
  local state = not view.lost and turn.adapter.check_response_state(turn.handle, turn.before.count, view) or {}
  local text = state.text or state.has_new_messages and (state.response or view.text) or ""
  return {
    response = state.response, is_generating = state.is_generating, has_new_messages = state.has_new_messages, text = text,
    view = view, verdict = turn.judge(view.text ~= "" and view.text or tostring(text), view),
  }
end

--- Fails the turn if the page has not shown it for too long. An empty list at the turn's address does not
--- count, because it may still be loading.
---@param turn devtools.Turn
---@param view devtools.View
local function check_turn_is_shown(turn, view)
  if not view.lost then
    turn.absent_since = nil
    place.note(turn.handle, view, turn.before.count == 0)
    return
  end
  local moved = view.address ~= turn.here.address
  turn.absent_since = (moved or view.count > 0) and (turn.absent_since or input.now()) or nil
  if turn.absent_since and input.now() - turn.absent_since > math.min(ABSENCE_TIMEOUT, input.limit(turn.adapter) / 2) then
    praxis.fail(("the page turned to %s before the answer was read; the prompt was sent once and is not sent again")
      :format(moved and place.shown(view.address) or "another conversation"))
  end
end

--- Like `check`, but returns nil for a failure that may be temporary.
---@param turn devtools.Turn
---@return devtools.Look?
local function poll(turn)
  local began = input.now()
  local ok, state = pcall(check, turn)
  if ok then
    turn.failing_since = nil
    check_turn_is_shown(turn, state.view)
    return not state.view.lost and state or nil
  end
  input.require_page(turn.handle)
  turn.failing_since = turn.failing_since or began
  if input.now() - turn.failing_since > CHECK_ERROR_TIMEOUT then
    error(state, 0)
  end
  return nil
end

--- Reads an answer a second time. An adapter that makes several calls to the page may have read the text before
--- generation stopped, or after the page had switched conversations.
---@param turn devtools.Turn
---@param first devtools.Look
---@return devtools.Look?
local function reread(turn, first)
  local second = poll(turn)
  if not second or second.is_generating then
    return nil
  end
  second.response = second.response or second.text == first.text and first.response or nil
  return second.response and second or nil
end

---@param turn devtools.Turn
---@param verdict devtools.Verdict?
---@return string
local function timeout_message(turn, verdict)
  local adapter = turn.adapter
  local limit = input.limit(turn.adapter)
  if input.holds_own(turn.handle, adapter) then
    return ("the page did not take the prompt within %g s; if it sends by a button, name that in browser.submit"):format(limit)
  elseif verdict and verdict.refused then
    return "the page sent the prompt, but " .. verdict.refused
  end
  return ("the page showed no finished answer in '%s' for %g s; the prompt was sent once and is not sent again. "
    .. "Check that selector, or raise browser.timeout"):format(adapter.message_selector, limit)
end

--- Fails the turn if the answer may not belong to the prompt, and marks an incomplete answer as cut.
---@param final devtools.Look
---@param still_open boolean its request was still open at the timeout
local function validate_answer(final, still_open)
  local view = final.view
  local verdict = final.verdict
  if verdict.refused then
    praxis.fail(("the page sent the prompt, but %s. It shows: %s"):format(verdict.refused, tostring(final.response):match("[^\n]*")))
  elseif verdict.clipped then
    praxis.fail("the page sent only the start of the prompt, so its answer is not used; send a shorter text")
  elseif view.followed and not (view.text .. view.plain):find(tostring(final.text), 1, true) then
    praxis.fail("someone asked the page another question meanwhile, and the connector cannot tell the two answers apart")
  end
  local cut = view.stopped and "someone stopped the answer in the page" or verdict.cut
    or still_open and "the page went silent while its request was still open"
  if cut then
    praxis.mark_cut(cut)
  end
end

--- Reports whether a response is the previous turn's. Some adapters return the last message, whichever turn it
--- is from.
---@param turn devtools.Turn
---@param look devtools.Look
---@return boolean
local function is_stale(turn, look)
  local is_doubtful = look.has_new_messages == false or look.view.unproven and look.verdict.by_socket or false
  local plain = look.response == look.view.text and look.view.plain or look.response
  return is_doubtful and not turn.generated and plain == turn.before.text
end

--- Returns whether the turn's request is still open. A WebSocket stays open after an answer, so for one the
--- page's `generating` sign decides.
---@param turn devtools.Turn
---@param look devtools.Look
---@return "surely"|"maybe"|nil
local function open_request(turn, look)
  if look.view.stopped or turn.generated and not look.verdict.streaming then
    return nil
  end
  return look.verdict.open
end

--- Returns the answer once the adapter says that it is finished, and its request has ended.
---@param turn devtools.Turn
---@return string
function answer.await(turn)
  local limit = input.limit(turn.adapter)
  local show = stream.new()
  local began = input.now()
  local progress_at = began
  local last_open_at = -math.huge
  local last = { text = "" }
  local just_stopped = false
  while true do
    -- Poll fast at first, so that a quick answer is seen at once, and slow down to 14 polls a second. Poll
    -- again soon after generation stops, since an adapter may need a second check.
    praxis.sleep_ms(just_stopped and 20 or math.min(15 + (input.now() - began) * 10, 70))
    local look = poll(turn)
    if look and (look.is_generating or look.text ~= last.text) then
      progress_at = input.now()
    end
    local silence = input.now() - progress_at
    if look then
      just_stopped = last.is_generating and not look.is_generating
      last = look
      turn.generated = turn.generated or look.is_generating or look.view.signalled
      local open = open_request(turn, look)
      if open == "surely" or open == "maybe" and silence < MAYBE_OPEN_TIMEOUT then
        last_open_at = input.now()
      end
      local is_drawn = not look.verdict.ahead or silence > CATCH_UP_DELAY
      local is_over = silence > limit or is_drawn and (input.now() - last_open_at > DRAW_DELAY or turn.generated and not open)
      local final = is_over and look.response and not look.is_generating and not is_stale(turn, look) and reread(turn, look)
      if final then
        validate_answer(final, open == "surely")
        show(tostring(final.response), true)
        return final.response
      elseif look.view.stopped and look.text == "" and silence > 1 then
        praxis.fail("someone stopped the answer in the page before its first word")
      end
      show(look.text)
    end
    if silence > limit then
      praxis.fail(timeout_message(turn, last.verdict))
    end
  end
end

return answer
