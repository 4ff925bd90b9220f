-- Judges a turn by the requests that the page has made since its prompt was sent. A request carries the
-- prompt, or feeds the answer if the answer's words arrive in it. Streams and beacons beside them do not count.

local requests = {}

--- How much of a response's end may say that it is over, in bytes.
local LAST = 300

--- What the common protocols end an answer with, and words that others may use.
local ENDS = { "%[done%]", "message_stop", '"done": ?true', '"finish_reason": ?"stop"', "response%.completed", "event: ?done" }
local END_WORDS = { "%Adone", "%Aend%A", "%Astop", "%Afinish", "%Acomplete", "%Afinal", "%Aclose", "%Aeo[fs]%A" }

--- By a request's state. One that is closed may also have been read to its end, unless a press came just before.
local GIVEN_UP = "the page gave up its request for the answer"
local FAILURES = { broken = "the page's connection broke", aborted = GIVEN_UP, closed = GIVEN_UP }

---@class devtools.Verdict
---@field open "surely"|"maybe"|nil a request that more of the answer may come by
---@field by_socket boolean? the prompt went out on a WebSocket, where an answer has no end that shows
---@field clipped boolean? only the prompt's start has been seen to go out
---@field refused string? why no request that carries the prompt has got through
---@field cut string? why the answer is not whole

---@class devtools.Request: praxis.Request
---@field feeds boolean

--- Tells whether a response ends in one of the patterns, other than as a part of the answer.
---@param request praxis.Request
---@param text string
---@param patterns string[]
---@return boolean
local function ends_in(request, text, patterns)
  local last = " " .. request.tail:sub(-LAST):lower():gsub('"[%w_]+": ?false', ""):gsub('"[%w_]+": ?null', "") .. " "
  local said = " " .. text:sub(-LAST):lower() .. " "
  for _, pattern in ipairs(patterns) do
    if last:find(pattern) and not said:find(pattern) then
      return true
    end
  end
  return false
end

--- Tells whether a response has one of the answer's last words. A token may be less than a word.
---@param request praxis.Request
---@param text string
---@return boolean
local function feeds(request, text)
  for word in text:sub(-80):gmatch("[%w\128-\255]+") do
    if (#word >= 3 or word == text) and request.tail:find(word:sub(-6), 1, true) then
      return true
    end
  end
  return false
end

---@param all devtools.Request[]
---@param test fun(request: devtools.Request): any
---@return devtools.Request? the last that passes
local function last_where(all, test)
  for i = #all, 1, -1 do
    if test(all[i]) then
      return all[i]
    end
  end
  return nil
end

--- A request that has not begun to answer is a beacon once another that carries the prompt has.
--- One that does not carry the prompt may be a subscription or a WebSocket, which never ends.
---@param all devtools.Request[]
---@param text string
---@return "surely"|"maybe"|nil
local function still_open(all, text)
  local answered = last_where(all, function(r) return r.carries and r.feeds end)
  local function is_answering(r)
    return r.state == "open" and r.carries and (r.feeds or not answered) and not ends_in(r, text, ENDS)
  end
  if last_where(all, is_answering) then
    return "surely"
  end
  local function may_go_on(r)
    return (r.state == "open" or r.state == "receiving") and r.feeds and not ends_in(r, text, END_WORDS)
  end
  return last_where(all, may_go_on) and "maybe" or nil
end

---@param all devtools.Request[]
---@return string?
local function refusal(all)
  local last = last_where(all, function(r) return r.carries end)
  if not last or last_where(all, function(r) return r.carries and r.status < 400 and (r.status > 0 or r.state ~= "broken") end) then
    return nil
  end
  return last.status > 0 and "the site answered it with status " .. last.status or "the site could not be reached"
end

--- Returns what tells, at each look, why the answer's request has ended before the answer did.
---@return fun(all: devtools.Request[], text: string, view: devtools.View): string?
local function watch_for_cut()
  -- How things stood when it was first seen to have failed.
  local failure
  return function(all, text, view)
    local latest = last_where(all, function(r) return r.feeds end)
    local source = last_where(all, function(r) return r.carries and r.feeds end) or latest
    -- Many pages hang up once they have all.
    if not source or not FAILURES[source.state] or ends_in(source, text, END_WORDS) then
      return nil
    end
    failure = failure or { length = #text, pressed = view.pressed or view.resumed }
    local made_up = (view.resumed or latest ~= source) and #text > failure.length
    if made_up or source.state == "closed" and not failure.pressed then
      return nil
    end
    return FAILURES[source.state]
  end
end

--- Starts to note the page's requests, and returns what judges them at each look.
---@param handle string
---@param prompt string
---@return fun(text: string, view: devtools.View): devtools.Verdict
function requests.follow(handle, prompt)
  praxis.cdp_watch_requests(handle, prompt)
  local fed, cut = {}, watch_for_cut()
  return function(text, view)
    local all = praxis.cdp_requests(handle) --[=[@as devtools.Request[]]=]
    for i, request in ipairs(all) do
      fed[i] = fed[i] or feeds(request, text)
      request.feeds = fed[i]
    end
    return {
      open = still_open(all, text),
      by_socket = last_where(all, function(r) return r.state == "sent" end) ~= nil,
      clipped = last_where(all, function(r) return r.carries end) and not last_where(all, function(r) return r.carries == "whole" end),
      refused = refusal(all),
      cut = cut(all, text, view),
    }
  end
end

return requests
