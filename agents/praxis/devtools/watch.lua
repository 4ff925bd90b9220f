-- Calls the observer that crux keeps in a page, which is observer.js.

local input = require("praxis.devtools.input")

local watch = {}

---@class devtools.Status
---@field address string
---@field keys string the keys (see list.js) of the last messages as JSON, or "" if there are none
---@field familiar boolean those messages belong to the agent's conversation
---@field same boolean they are exactly the messages that were last seen
---@field generating boolean

---@class devtools.View
---@field address string
---@field count integer
---@field keys string
---@field text string the answer so far
---@field plain string the same without the marks that crux adds, as `innerText` has it
---@field generating boolean
---@field signalled boolean? the page has shown its `generating` sign during this turn
---@field lost boolean the page shows something other than this turn
---@field followed boolean the page shows a later prompt
---@field stopped boolean?
---@field pressed boolean someone has just pressed Escape or a button
---@field resumed boolean the document is not the one in which the turn began
---@field unproven boolean? the text may be the previous answer, rendered again
---@field ambiguous boolean the start of the text may be older messages
---@field hung_up boolean a WebSocket that the page used in this turn has closed cleanly
---@field memory string the turn's state as JSON, with which it continues after a reload

--- The selectors for which each handle's page is watched.
---@type table<string, string?>
local watched = {}

local CALL = [[
/** @param {{name: string}} ask */
(ask) => window[Symbol.for("crux.watch")][ask.name](ask)]]

---@param selectors string as JSON
---@return string
local function script(selectors)
  local parts = {}
  for i, name in ipairs({ "list", "echo", "read", "turn" }) do
    parts[i] = name .. ": " .. require("praxis.devtools." .. name)
  end
  return "(" .. require("praxis.devtools.observer") .. ")(" .. selectors .. ", {" .. table.concat(parts, ",") .. "})"
end

--- Starts to watch a page, unless it is watched for the same selectors.
---@param handle string
---@param adapter praxis.Adapter
function watch.start(handle, adapter)
  local selectors = praxis.json_encode({
    input = adapter.input_selector, message = adapter.message_selector, generating = adapter.generating_selector,
  })
  if watched[handle] ~= selectors then
    praxis.cdp_preload(handle, script(selectors))
    watched[handle] = selectors
  end
end

--- Call this when a handle is closed or moves to a new tab.
---@param handle string
function watch.forget(handle)
  watched[handle] = nil
end

---@param handle string
---@param ask {known: string?, stop: boolean?} the keys that were last seen; whether to press `generating`, if it is a button
---@return devtools.Status
function watch.status(handle, ask)
  return input.read(handle, CALL, { name = "status", known = ask.known, stop = ask.stop })
end

--- Records the page's state just before a prompt is sent. Returns a function that reads the turn's current
--- view.
---@param handle string
---@param prompt string
---@return fun(): devtools.View
function watch.begin(handle, prompt)
  local memory = input.read(handle, CALL, { name = "begin", prompt = prompt })
  return function()
    local view = input.read(handle, CALL, { name = "look", memory = memory })
    memory = view.memory
    return view
  end
end

---@param handle string
function watch.finish(handle)
  praxis.cdp_call(handle, CALL, { name = "end" })
end

return watch
