-- Finding the projects in a home.

local basics = require("praxis.helpers.basics")
local notes = require("praxis.helpers.notes")

local M = {}

local DOT = ("."):byte()
local MAX_DEPTH = 6
local MAX_ENTRIES = 100000
-- A folder with more entries than this holds data, not projects, and would use up MAX_ENTRIES.
local MAX_FOLDER_SIZE = 5000

-- These hold other people's code or a tool's output. On macOS, reading Library or a media folder also makes the
-- system ask for permission.
local skipped = { node_modules = true, vendor = true, venv = true, ["site-packages"] = true, __pycache__ = true }
local skipped_in_home = { "go/pkg", "snap", "AppData", "Library", "Movies", "Music", "Pictures" }

---@param dir string
---@param markers string[]
---@return boolean
local function has_marker(dir, markers)
  for _, marker in ipairs(markers) do
    if praxis.path_exists(praxis.path_join(dir, marker)) then
      return true
    end
  end
  return false
end

---The folders under `home` that hold one of `markers`, nearest first. It
---follows no links, and so neither loops nor leaves the home.
---@param home string
---@param markers string[]? path endings, such as "/.tool/settings.json"
---@return string[]
function M.find(home, markers)
  local real_home = basics.real_path(home)
  if not real_home or not markers or #markers == 0 then
    return {}
  end
  local skipped_paths = {}
  for _, path in ipairs(skipped_in_home) do
    skipped_paths[praxis.path_join(real_home, path)] = true
  end
  local found = {}
  local queue = { { path = home, real = real_home, depth = 0 } }
  local entries = 0
  for _, dir in ipairs(queue) do
    if has_marker(dir.path, markers) then
      found[#found + 1] = dir.path
    end
    local names = dir.depth < MAX_DEPTH and entries <= MAX_ENTRIES and praxis.list_dir(dir.path) or {}
    if #names > MAX_FOLDER_SIZE and dir.depth > 0 then
      names = {}
    end
    entries = entries + #names
    local inside = dir.real == "/" and "/" or dir.real .. "/"
    for _, name in ipairs(names) do
      if name:byte() ~= DOT and not skipped[name] then
        local real = inside .. name
        if not skipped_paths[real] and praxis.is_dir(real) and basics.real_path(real) == real then
          queue[#queue + 1] = { path = praxis.path_join(dir.path, name), real = real, depth = dir.depth + 1 }
        end
      end
    end
  end
  if entries > MAX_ENTRIES then
    notes.add("the search for projects stopped after " .. MAX_ENTRIES .. " files; run recon in one that is missing")
  end
  return found
end

return M
