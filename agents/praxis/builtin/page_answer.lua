-- Tells when the answer that a page shows is finished, by selectors alone.

local input = require("praxis.devtools.input")

local answer = {}

--- Seconds without a change that end an answer: where nothing says that it is being
--- written, after such a sign has gone, and where the text went on after that.
local SETTLE, AFTER_SIGN, AFTER_LATE_TEXT = 2, 0.02, 0.3

--- Returns the check_response_state of one turn.
---@param page builtin.Page
---@return fun(handle: string, count: integer, now: devtools.View): praxis.ResponseState
function answer.follow(page)
  local last, changed, quiet = {}, input.now(), AFTER_SIGN
  return function(_, _, now)
    if now.generating then
      changed, quiet = input.now(), AFTER_SIGN
    elseif last.generating or now.text ~= last.text then
      changed = input.now()
      if last.signalled and not last.generating then
        quiet = AFTER_LATE_TEXT
      end
    end
    last = now
    local sure = now.signalled and not now.unproven
    local still = not now.generating and input.now() - changed >= (sure and quiet or page.settle or SETTLE)
    if still and now.ambiguous then
      praxis.fail("the page does not show the prompt, so crux cannot tell its answer from messages that loaded late; "
        .. "the prompt was sent once and is not sent again")
    end
    return {
      response = still and now.text ~= "" and now.text or nil,
      text = now.unproven and "" or now.text, is_generating = now.generating, has_new_messages = now.text ~= "",
    }
  end
end

return answer
