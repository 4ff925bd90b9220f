-- Finding an agent's program.

local basics = require("praxis.helpers.basics")

local M = {}

---@alias praxis.BySystem table<"default"|"linux"|"macos"|"windows", string[]>

---@class praxis.Search
---@field name string
---@field global_dirs? praxis.BySystem
---@field home_dirs? praxis.BySystem folders, such as "${HOME}/.local/bin"
---@field glob_paths? praxis.BySystem patterns that end in the program's name
---@field verify? fun(path: string): boolean?, string? whether it is the agent, and its version

---@param choices table? by system, or a plain list for all
---@return string[]
local function for_this_system(choices)
  return choices and (choices[praxis.os_name()] or choices.default or choices) or {}
end

---Orders paths by the numbers in them, so that v22.1 goes before v9.11 and before "lts".
---@param paths string[]
---@return string[]
local function newest_first(paths)
  local rank = {}
  for _, path in ipairs(paths) do
    rank[path] = ""
    for number in path:gmatch("%d+") do
      rank[path] = rank[path] .. ("0"):rep(20 - #number) .. number
    end
  end
  table.sort(paths, function(a, b)
    return rank[a] > rank[b] or rank[a] == rank[b] and a < b
  end)
  return paths
end

---@param dirs table?
---@param name string
---@return string[]
local function in_dirs(dirs, name)
  local paths = {}
  for _, dir in ipairs(for_this_system(dirs)) do
    paths[#paths + 1] = praxis.path_join(praxis.expand_path(dir), name)
  end
  return paths
end

---@type (fun(search: praxis.Search): string[])[]
local phases = {
  function(search)
    return praxis.find_executables(search.name)
  end,
  function(search)
    return praxis.env_get("CRUX_IGNORE_GLOBAL_DIRS") == "1" and {} or in_dirs(search.global_dirs, search.name)
  end,
  function(search)
    return in_dirs(search.home_dirs, search.name)
  end,
  function(search)
    local paths = {}
    for _, pattern in ipairs(for_this_system(search.glob_paths)) do
      basics.append(paths, newest_first(praxis.glob_files(praxis.expand_path(pattern))))
    end
    return paths
  end,
}

---Returns a key that is equal for two paths if they run the same program. It includes the node beside the path,
---because a link in another folder can fail without that node where the original works.
---@param path string
---@return string?
local function identity(path)
  local real = basics.real_path(path)
  if not real or praxis.is_dir(real) then
    return nil
  end
  return real .. "\n" .. (basics.real_path(praxis.path_join(path, "..", "node")) or "")
end

---Returns the first program that passes `verify`: on PATH, in the global
---folders, in the home folders, or by the patterns.
---@param search praxis.Search
---@return string? path
---@return string? version
function M.executable(search)
  if type(search) ~= "table" or type(search.name) ~= "string" then
    error('find_executable needs a table with the program\'s name, such as { name = "gemini" }', 2)
  end
  local tried = {}
  for _, phase in ipairs(phases) do
    for _, path in ipairs(phase(search)) do
      local program = identity(path)
      if program and not tried[program] then
        tried[program] = true
        if not search.verify then
          return path, nil
        end
        local passed, version = search.verify(path)
        if passed then
          return path, version
        end
      end
    end
  end
  return nil, nil
end

return M
