-- Infers a turn's state from the requests that the page has made since the prompt was sent. A request "carries"
-- the prompt if it sends it, and "feeds" the answer if its response contains the answer's words. Other
-- requests, such as unrelated streams and beacons, are ignored.

local requests = {}

--- How many bytes at the end of a response are searched for an end marker.
local END_BYTES = 300
--- A response of up to this size may be only an acknowledgement.
local MAX_RECEIPT_BYTES = 200

--- The patterns with which known protocols end an answer.
local END_MARKERS = { "%[done%]", "message_stop", "message_end", '"finish_?reason": ?"stop"', "response%.completed" }
for word in ("done end finish finished complete completed close"):gmatch("%a+") do
  for _, form in ipairs({ '"%s": ?true', '"type": ?"%s"', '"event": ?"%s"', "event: ?%s%%s" }) do
    END_MARKERS[#END_MARKERS + 1] = form:format(word)
  end
end

--- Words with which other protocols may end an answer. They are too weak to excuse a broken connection.
local END_WORDS = { "%Adone", "%Aend%A", "%Astop", "%Afinish", "%Acomplete", "%Afinal", "%Aclose", "%Aeo[fs]%A" }

--- Patterns in which such a word is negated, or ends only a part of the answer.
local FALSE_ENDS = { '"[%w_]+": ?false', '"[%w_]+": ?null', '"[%w_]+": ?""', "block[_.]%a+", "item[_.]%a+", "part[_.]%a+" }

--- The reason for a cut, by request state. A "closed" request may also have been read to its end, so it counts
--- only if someone pressed a key or a button just before.
local GIVEN_UP = "the page gave up its request for the answer"
local BROKE = "the page's connection broke"
local FAILURES = { broken = BROKE, dropped = BROKE, aborted = GIVEN_UP, closed = GIVEN_UP }

---@class devtools.Verdict
---@field open "surely"|"maybe"|nil whether a request may still bring more of the answer
---@field streaming boolean an HTTP response that has brought some of the answer is open
---@field ahead boolean a response may hold words that the page has yet to draw
---@field by_socket boolean? the prompt went out on a WebSocket, where the end of an answer cannot be seen
---@field clipped boolean? only the start of the prompt was sent
---@field refused string? why the request for the answer failed
---@field cut string? why the answer is not whole

---@class devtools.Request: praxis.Request
---@field feeds boolean
---@field share number the fraction of the answer's last words that it has, or 2 if it ends as the answer does

--- Reports whether the end of a response matches one of the patterns, and the answer's own text does not.
---@param request praxis.Request
---@param text string
---@param patterns string[]
---@return boolean
local function ends_in(request, text, patterns)
  local last = " " .. request.tail:sub(-END_BYTES):lower() .. " "
  for _, pattern in ipairs(FALSE_ENDS) do
    last = last:gsub(pattern, "")
  end
  local answer_end = " " .. text:sub(-END_BYTES):lower() .. " "
  for _, pattern in ipairs(patterns) do
    if last:find(pattern) and not answer_end:find(pattern) then
      return true
    end
  end
  return false
end

--- Returns the fraction of the answer's last words that a response contains. It searches only for each word's
--- end, since a streamed token may be less than a word.
---@param request praxis.Request
---@param text string
---@return number
local function share(request, text)
  local found = 0
  local count = 0
  for word in text:sub(-80):gmatch("[%w\128-\255]+") do
    if #word >= 3 or word == text then
      count = count + 1
      found = found + (request.tail:find(word:sub(-6), 1, true) and 1 or 0)
    end
  end
  return request.shown and 2 or found / math.max(count, 1)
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

--- Finds the request that best matches the answer. A request for the chat's title may have some of its words
--- too.
---@param all devtools.Request[]
---@return devtools.Request?
local function source_of(all)
  local best
  for _, request in ipairs(all) do
    if request.feeds and request.status < 400 and (not best or request.share >= best.share) then
      best = request
    end
  end
  return best
end

--- Returns whether more of the answer may arrive. A request that carries the prompt but feeds nothing is taken
--- for a beacon once another one does both. A request that does not carry the prompt may be a subscription or a
--- WebSocket, which never ends.
---@param all devtools.Request[]
---@param text string
---@return "surely"|"maybe"|nil
local function still_open(all, text)
  local answered = last_where(all, function(r) return r.carries and r.feeds end)
  local function is_answering(r)
    return r.state == "open" and r.carries and (r.feeds or not answered) and not ends_in(r, text, END_MARKERS)
  end
  if last_where(all, is_answering) then
    return "surely"
  end
  local function may_go_on(r)
    return (r.state == "open" or r.state == "receiving") and r.feeds and not ends_in(r, text, END_WORDS)
  end
  return last_where(all, may_go_on) and "maybe" or nil
end

--- Returns why the site refused the prompt, or nil. A successful request may be only telemetry, so it outweighs
--- a refused one only if it has an answer.
---@param all devtools.Request[]
---@param source devtools.Request?
---@return string?
local function refusal(all, source)
  local failed = last_where(all, function(r) return r.carries and (r.status >= 400 or r.status == 0 and r.state == "broken") end)
  local answered = source and source.share >= 0.5
    or last_where(all, function(r) return r.carries and r.status < 400 and #r.tail > MAX_RECEIPT_BYTES end)
  if not failed or answered then
    return nil
  end
  return failed.status > 0 and "the site answered it with status " .. failed.status or "the site could not be reached"
end

--- Reports whether only the start of the prompt was sent. It checks the request that brings the answer. If that
--- sent nothing, it checks the WebSocket's messages, or else all requests.
---@param all devtools.Request[]
---@param source devtools.Request?
---@return boolean
local function is_clipped(all, source)
  if source and source.share >= 0.5 and (source.carries or source.opaque) then
    return source.carries == "start"
  end
  local by_socket = source and source.status == 0 and last_where(all, function(r) return r.state == "sent" end)
  local function any(test)
    return last_where(all, function(r) return (r.state == "sent" or not by_socket) and test(r) end) ~= nil
  end
  return any(function(r) return r.carries == "start" end)
    and not any(function(r) return r.carries == "whole" or r.opaque and not r.carries end)
end

--- Reports whether a failed request had already brought the whole answer. Many pages and servers disconnect at
--- that point.
---@param source devtools.Request
---@param text string
---@param view devtools.View
---@return boolean
local function was_complete(source, text, view)
  return source.state == "dropped" and view.hung_up or ends_in(source, text, END_MARKERS)
    or FAILURES[source.state] ~= BROKE and ends_in(source, text, END_WORDS)
end

--- Returns a function to call at each poll. It returns why the answer's request ended early, or nil.
---@return fun(all: devtools.Request[], source: devtools.Request?, text: string, view: devtools.View): string?
local function watch_for_cut()
  -- The turn's state when the request was first seen to have failed.
  local failure
  return function(all, source, text, view)
    local latest = last_where(all, function(r) return r.feeds end)
    if not source or not FAILURES[source.state] or was_complete(source, text, view) then
      return nil
    end
    failure = failure or { length = #text, pressed = view.pressed or view.resumed }
    local has_recovered = (view.resumed or latest ~= source) and #text > failure.length
    if has_recovered or source.state == "closed" and not failure.pressed then
      return nil
    end
    return FAILURES[source.state]
  end
end

--- Starts recording the page's requests. Returns a function that evaluates them at each poll.
---@param handle string
---@param prompt string
---@return fun(text: string, view: devtools.View): devtools.Verdict
function requests.follow(handle, prompt)
  praxis.cdp_watch_requests(handle, prompt)
  local fed = {}
  local cut = watch_for_cut()
  return function(text, view)
    local all = praxis.cdp_requests(handle, text) --[=[@as devtools.Request[]]=]
    for i, request in ipairs(all) do
      request.share = share(request, text)
      fed[i] = fed[i] or request.share > 0
      request.feeds = fed[i]
    end
    local source = source_of(all)
    return {
      open = still_open(all, text),
      streaming = source ~= nil and source.state == "open",
      ahead = not (source and source.shown) and last_where(all, function(r) return r.feeds or #r.tail > MAX_RECEIPT_BYTES end) ~= nil,
      by_socket = last_where(all, function(r) return r.state == "sent" and r.carries end) ~= nil,
      clipped = is_clipped(all, source),
      refused = refusal(all, source),
      cut = cut(all, source, text, view),
    }
  end
end

return requests
