-- Collects notes about problems that do not stop a recon.

local M = {}

---@type string[]
local pending = {}

---Adds a line to the `notes` of the standard recon.
---@param text string
function M.add(text)
  pending[#pending + 1] = text
end

---Calls one of the script's functions, if it is defined. On an error, it adds a note and returns nil.
---@param what string
---@param fn function?
---@param ... any
---@return any
function M.attempt(what, fn, ...)
  if not fn then
    return nil
  end
  local ok, result = pcall(fn, ...)
  if ok then
    return result
  end
  M.add(what .. " failed: " .. tostring(result))
  return nil
end

---Returns the notes so far, and forgets them.
---@return string[]
function M.take()
  local taken = pending
  pending = {}
  return taken
end

return M
