-- What went wrong in a recon without ending it.

local M = {}

---@type string[]
local pending = {}

---Adds a line to the `notes` of the standard recon.
---@param text string
function M.add(text)
  pending[#pending + 1] = text
end

---Calls a function of the script's. Its error becomes a note, and the result nil.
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
