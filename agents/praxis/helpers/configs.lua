-- Reads config files. A problem with a file becomes a note, never an error.

local notes = require("praxis.helpers.notes")
local parse = require("praxis.helpers.parse")

local M = {}

local MAX_FILE_MB = 16

---@class praxis.ConfigTemplate
---@field path string relative to the home or the project's root, or absolute
---@field type string
---@field mcp? boolean|string whether it holds MCP servers; a string names its parser

---@class praxis.ConfigFile: praxis.ConfigTemplate
---@field project? string
---@field problem? string why it could not be read

---@alias praxis.ConfigContent {value: table?, text: string?, problem: string?}

---The files read during this recon, by real path. It is nil outside a recon.
---@type table<string, praxis.ConfigContent>?
local cache

---Turns the cache on or off. While it is on, each file is read once.
---@param on boolean
function M.remember(on)
  cache = on and {} or nil
end

---@param path string
---@param size integer
---@return string? text
---@return string? problem
local function text_of(path, size)
  if praxis.is_dir(path) then
    return nil, "is a folder, not a file"
  elseif size > MAX_FILE_MB * 1024 * 1024 then
    return nil, "is larger than " .. MAX_FILE_MB .. " MB, and was not read"
  elseif size == 0 then
    return "" -- this includes a pipe, whose read would block
  end
  local text = praxis.read_file(path)
  return text, not text and "cannot be read" or nil
end

---The parser's own error is left out, since it may quote a secret.
---@param path string
---@param text string
---@return table? value
---@return string? problem
local function value_of(path, text)
  if path:find("%.toml$") then
    local value = parse.toml(text)
    return value, not value and "is not valid TOML" or nil
  elseif not path:find("%.jsonc?$") then
    return nil
  end
  local value, overlooked = parse.lenient_json(text)
  if not value then
    return nil, "is not valid JSON"
  end
  return value, overlooked and "has " .. overlooked .. "; it was read all the same"
end

---@param path string
---@return praxis.ConfigContent
local function content_of(path)
  local info = praxis.file_info(path)
  if not info then
    return {}
  end
  local known = cache or {}
  if not known[info.real_path] then
    local value
    local text, problem = text_of(path, info.size)
    if text and text ~= "" then
      value, problem = value_of(path, text)
    end
    if problem then
      notes.add(path .. " " .. problem)
    end
    known[info.real_path] = { value = value, text = text, problem = not value and problem or nil }
  end
  return known[info.real_path]
end

---Reads a file, and parses it if its name ends in .json, .jsonc or .toml.
---@param path string
---@return table? value nil if it is missing, broken or of another kind
---@return string? text
function M.read(path)
  local content = content_of(path)
  return content.value, content.text
end

---Says why a file cannot be read, if it cannot.
---@param path string
---@return string?
function M.problem(path)
  return content_of(path).problem
end

-- Some connectors expect the list under one of these names.
local list_aliases = {
  __index = function(list, key)
    return (key == "config_items" or key == "raw_configs_for_mcp") and list or nil
  end,
}

---Lists the files of `templates` that exist under `base`.
---@param base string
---@param templates praxis.ConfigTemplate[]?
---@param options? {scope: "home"|"project"}
---@return praxis.ConfigFile[]
function M.collect(base, templates, options)
  local project = options and options.scope == "project" and base or nil
  local found = {}
  for _, template in ipairs(templates or {}) do
    local path = template.path:find("^/") and template.path or praxis.path_join(base, template.path)
    if praxis.path_exists(path) then
      found[#found + 1] = { path = path, type = template.type, mcp = template.mcp, project = project }
    end
  end
  return setmetatable(found, list_aliases)
end

return M
