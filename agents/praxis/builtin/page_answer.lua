-- Decides when a page's answer is finished, using only the selectors.

local input = require("praxis.devtools.input")

local answer = {}

--- An answer is finished once its text has not changed for a delay, in seconds. SETTLE_DELAY is for a page with
--- no sign that it is generating. DELAY_AFTER_SIGN applies once that sign has gone, and DELAY_AFTER_LATE_TEXT
--- if the text still changed after that.
local SETTLE_DELAY = 2
local DELAY_AFTER_SIGN = 0.02
local DELAY_AFTER_LATE_TEXT = 0.3

--- Returns the check_response_state of one turn.
---@param page builtin.Page
---@return fun(handle: string, count: integer, now: devtools.View): praxis.ResponseState
function answer.follow(page)
  local last = {}
  local changed_at = input.now()
  local delay = DELAY_AFTER_SIGN
  return function(_, _, now)
    if now.generating then
      changed_at = input.now()
      delay = DELAY_AFTER_SIGN
    elseif last.generating or now.text ~= last.text then
      changed_at = input.now()
      if last.signalled and not last.generating then
        delay = DELAY_AFTER_LATE_TEXT
      end
    end
    last = now
    local is_certain = now.signalled and not now.unproven
    local is_settled = not now.generating and input.now() - changed_at >= (is_certain and delay or page.settle or SETTLE_DELAY)
    if is_settled and now.ambiguous then
      praxis.fail("the page does not show the prompt, so crux cannot tell its answer from messages that loaded late; "
        .. "the prompt was sent once and is not sent again")
    end
    return {
      response = is_settled and now.text ~= "" and now.text or nil,
      text = now.unproven and "" or now.text, is_generating = now.generating, has_new_messages = now.text ~= "",
    }
  end
end

return answer
