-- Waits for a turn's answer. The adapter says what it is; this says whether it is this prompt's, and whole.

local input = require("praxis.devtools.input")
local place = require("praxis.devtools.place")
local stream = require("praxis.devtools.stream")

local answer = {}

--- Seconds for which an adapter's check may fail, as it does while its page reloads,
--- and for which the page may show something other than the turn.
local LONGEST_FAULT, LONGEST_ABSENCE = 5, 5

--- Seconds that a page gets to draw a response's end, and for which a request that may be no answer's holds a turn.
local DRAWING, LONGEST_DOUBT = 0.15, 15

--- Seconds for which a text must stand still if it does not end as its response does.
local CATCHING_UP = 1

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
---@field generated boolean? the page has said that it is writing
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

--- Asks the adapter, unless the page shows something else, and reads the text so far where it gives none.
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

--- Fails a turn that the page has stopped showing. An empty list at its own address may still be loading.
---@param turn devtools.Turn
---@param view devtools.View
local function require_presence(turn, view)
  if not view.lost then
    turn.absent_since = nil
    place.note(turn.handle, view, turn.before.count == 0)
    return
  end
  local moved = view.address ~= turn.here.address
  turn.absent_since = (moved or view.count > 0) and (turn.absent_since or input.now()) or nil
  if turn.absent_since and input.now() - turn.absent_since > math.min(LONGEST_ABSENCE, input.limit(turn.adapter) / 2) then
    praxis.fail(("the page turned to %s before the answer was read; the prompt was sent once and is not sent again")
      :format(moved and place.shown(view.address) or "another conversation"))
  end
end

--- Is `check`, but gives nil for a fault that may pass.
---@param turn devtools.Turn
---@return devtools.Look?
local function poll(turn)
  local began = input.now()
  local ok, state = pcall(check, turn)
  if ok then
    turn.failing_since = nil
    require_presence(turn, state.view)
    return not state.view.lost and state or nil
  end
  input.require_page(turn.handle)
  turn.failing_since = turn.failing_since or began
  if input.now() - turn.failing_since > LONGEST_FAULT then
    error(state, 0)
  end
  return nil
end

--- Reads an answer once more. An adapter that asks the page in several calls may have
--- read the text before generation stopped, or after the page had turned away.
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
local function why_unanswered(turn, verdict)
  local adapter, limit = turn.adapter, input.limit(turn.adapter)
  if input.holds_own(turn.handle, adapter) then
    return ("the page did not take the prompt within %g s; if it sends by a button, name that in browser.submit"):format(limit)
  elseif verdict and verdict.refused then
    return "the page sent the prompt, but " .. verdict.refused
  end
  return ("the page showed no finished answer in '%s' for %g s; the prompt was sent once and is not sent again. "
    .. "Check that selector, or raise browser.timeout"):format(adapter.message_selector, limit)
end

--- Fails an answer that may not be the prompt's, and marks one that is not whole.
---@param final devtools.Look
---@param still_open boolean its request has outlasted crux's patience
local function certify(final, still_open)
  local view, verdict = final.view, final.verdict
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

--- Tells a response that is the last turn's. Some adapters give the last message, whosever it is.
---@param turn devtools.Turn
---@param look devtools.Look
---@return boolean
local function is_stale(turn, look)
  local doubtful = look.has_new_messages == false or look.view.unproven and look.verdict.by_socket or false
  local plain = look.response == look.view.text and look.view.plain or look.response
  return doubtful and not turn.generated and plain == turn.before.text
end

--- Tells how surely the turn's request is open. A socket outlives its answers, so there the page's own sign decides.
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
  local limit, show = input.limit(turn.adapter), stream.new()
  local began = input.now()
  local progress, held = began, -math.huge
  local last, stopping = { text = "" }, false
  while true do
    -- A quick answer is seen at once, and a long one costs 14 looks a second. An
    -- adapter may want a second look once generation has stopped.
    praxis.sleep_ms(stopping and 20 or math.min(15 + (input.now() - began) * 10, 70))
    local look = poll(turn)
    if look and (look.is_generating or look.text ~= last.text) then
      progress = input.now()
    end
    local silence = input.now() - progress
    if look then
      stopping = last.is_generating and not look.is_generating
      last = look
      turn.generated = turn.generated or look.is_generating or look.view.signalled
      local open = open_request(turn, look)
      if open == "surely" or open == "maybe" and silence < LONGEST_DOUBT then
        held = input.now()
      end
      local drawn = not look.verdict.ahead or silence > CATCHING_UP
      local over = silence > limit or drawn and (input.now() - held > DRAWING or turn.generated and not open)
      local final = over and look.response and not look.is_generating and not is_stale(turn, look) and reread(turn, look)
      if final then
        certify(final, open == "surely")
        show(tostring(final.response), true)
        return final.response
      elseif look.view.stopped and look.text == "" and silence > 1 then
        praxis.fail("someone stopped the answer in the page before its first word")
      end
      show(look.text)
    end
    if silence > limit then
      praxis.fail(why_unanswered(turn, last.verdict))
    end
  end
end

return answer
