-- Lenient parsers for JSON and TOML files that people edit by hand.

local M = {}

local BOM = "\239\187\191"

-- Comments are removed in Lua, which is too slow for files larger than this.
local MAX_LENIENT_BYTES = 256 * 1024

---@param text string
---@param quote integer where a string opens
---@return integer? where it closes
local function string_end(text, quote)
  local at = text:find('["\\]', quote + 1)
  while at and text:sub(at, at) == "\\" do
    at = text:find('["\\]', at + 2)
  end
  return at
end

---Takes out comments and trailing commas.
---@param text string
---@return string
local function to_strict_json(text)
  local parts = {}
  local from = 1
  local comma -- its place in parts, while only space and comments have followed it
  local opened = false
  while from <= #text do
    local at = text:find("%S", from) or #text
    local first = text:sub(at, at)
    local two = text:sub(at, at + 1)
    local last
    if two == "//" then
      last = text:find("\n", at, true) or #text
      parts[#parts + 1] = " "
    elseif two == "/*" then
      local close = text:find("*/", at + 2, true)
      if not close then
        return text
      end
      last = close + 1
      parts[#parts + 1] = " "
    else
      last = first == '"' and (string_end(text, at) or #text) or at
      if comma and (first == "}" or first == "]") then
        parts[comma] = ""
      end
      parts[#parts + 1] = text:sub(from, last)
      comma = first == "," and not opened and #parts or nil
      opened = first == "{" or first == "["
    end
    from = last + 1
  end
  return table.concat(parts)
end

---@param decode fun(text: string): any
---@param text string
---@return table?
local function try_decode(decode, text)
  local ok, value = pcall(decode, text)
  return ok and type(value) == "table" and value or nil
end

---@param text string
---@return string
local function without_bom(text)
  return text:sub(1, #BOM) == BOM and text:sub(#BOM + 1) or text
end

---Parses JSON, and also returns what was not strictly valid in it.
---@param text string
---@return table? value nil if it is broken
---@return string? overlooked
function M.lenient_json(text)
  local bare = without_bom(text)
  local value = try_decode(praxis.json_decode, bare)
  if value then
    return value, #bare < #text and "a byte order mark" or nil
  end
  value = #bare <= MAX_LENIENT_BYTES and try_decode(praxis.json_decode, to_strict_json(bare)) or nil
  return value, value and "comments or trailing commas"
end

---Reads an object or a list. Comments, trailing commas and a byte order mark are allowed.
---@param text string?
---@return table? value nil if it is broken
function M.json(text)
  return type(text) == "string" and M.lenient_json(text) or nil
end

---@param text string?
---@return table? value nil if it is broken
function M.toml(text)
  return type(text) == "string" and try_decode(praxis.toml_decode, without_bom(text)) or nil
end

return M
