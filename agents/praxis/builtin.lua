-- Utilities that the built-in connectors share, for finding an agent's program and reading its files.

local helpers = require("praxis.helpers")

local builtin = {}

--- Joins lists, and leaves out an argument that is nil or false.
---@param ... table|false|nil
---@return table
function builtin.concat(...)
  local all = {}
  for i = 1, select("#", ...) do
    for _, item in ipairs(select(i, ...) or {}) do
      all[#all + 1] = item
    end
  end
  return all
end

---@param list any[]
---@param wanted any
---@return boolean
function builtin.has(list, wanted)
  for _, item in ipairs(list) do
    if item == wanted then
      return true
    end
  end
  return false
end

--- Reads an environment variable. An empty one counts as unset, as it does for the agents.
---@param name string
---@return string?
function builtin.env(name)
  local value = praxis.env_get(name)
  return value ~= "" and value or nil
end

--- Reads a nested field of a value that may have any shape. Returns nil if the path does not exist.
---@param value any
---@param ... string|integer
---@return any
function builtin.get(value, ...)
  for _, key in ipairs({ ... }) do
    if type(value) ~= "table" then
      return nil
    end
    value = value[key]
  end
  return value
end

--- Like `get`, but returns an empty table if the field is not a table.
---@param value any
---@param ... string|integer
---@return table
function builtin.section(value, ...)
  value = builtin.get(value, ...)
  return type(value) == "table" and value or {}
end

builtin.keys = require("praxis.helpers.basics").keys

--- Reads a JSON file. Returns an empty table if it is missing or invalid.
---@param path string
---@return table
function builtin.read_json(path)
  return builtin.section(helpers.parse_json(praxis.read_file(path) or ""))
end

---@return string
function builtin.home()
  return praxis.user_homes()[1] or error("cannot find your home folder; set HOME", 0)
end

--- Returns an XDG base folder. The agents use these on macOS too.
---@param variable string
---@param fallback string relative to the home folder
---@return string
function builtin.user_dir(variable, fallback)
  return builtin.env(variable) or builtin.home() .. "/" .. fallback
end

--- Resolves a path relative to `dir`, unless it is absolute.
---@param dir string
---@param path string
---@return string
function builtin.inside(dir, path)
  return helpers.starts_with(path, "/") and path or dir .. "/" .. path
end

--- Writes a list of strings as TOML.
---@param list string[]
---@return string
function builtin.toml_list(list)
  return #list > 0 and praxis.json_encode(list) or "[]"
end

--- Lists the paths in a folder.
---@param dir string
---@return string[]
function builtin.entries(dir)
  local paths = {}
  for i, name in ipairs(praxis.list_dir(dir) or {}) do
    paths[i] = dir .. "/" .. name
  end
  return paths
end

--- Lists a folder and those above it, the nearest first.
---@param dir string
---@return string[]
function builtin.upward(dir)
  local dirs = {}
  while dir and dir ~= "" and dir ~= "/" do
    dirs[#dirs + 1] = dir
    dir = dir:match("^(.*)/")
  end
  return dirs
end

--- Lists the folders from the repository's root down to `dir`. Outside a repository, it lists only `dir`.
---@param dir string
---@return string[]
function builtin.downward(dir)
  local dirs = {}
  for _, ancestor in ipairs(builtin.upward(dir)) do
    table.insert(dirs, 1, ancestor)
    if praxis.path_exists(ancestor .. "/.git") then
      return dirs
    end
  end
  return { dir }
end

---@class builtin.Program
---@field name string
---@field mark string? text that its `--version` must print, in lower case
---@field public package string? its npm package, if `--version` takes seconds
---@field home_dirs string[]? where its own installer puts it
---@field env table<string, string>? variables that keep its `--version` fast and offline

--- Reads the version of the npm package that a program belongs to.
---@param path string
---@param package string
---@return string?
local function packaged_version(path, package)
  local real = builtin.get(praxis.file_info(path), "real_path") or ""
  local _, last = real:find("/node_modules/" .. package .. "/", 1, true)
  local version = last and builtin.read_json(real:sub(1, last) .. "package.json").version
  return type(version) == "string" and version or nil
end

--- Searches the usual places for a program.
---@param program builtin.Program
---@return praxis.Fingerprint
function builtin.fingerprint(program)
  local name = program.name
  local path, version = helpers.find_executable({
    name = name,
    global_dirs = {
      default = { "/usr/local/bin", "/usr/bin", "/home/linuxbrew/.linuxbrew/bin" },
      macos = { "/opt/homebrew/bin", "/usr/local/bin" },
    },
    home_dirs = {
      default = builtin.concat(program.home_dirs, {
        "${HOME}/.local/bin", "${HOME}/.npm-global/bin", "${HOME}/.bun/bin", "${HOME}/.volta/bin",
        "${HOME}/.local/share/pnpm", "${HOME}/Library/pnpm",
      }),
    },
    glob_paths = {
      default = {
        (builtin.env("NVM_DIR") or "${HOME}/.nvm") .. "/versions/node/*/bin/" .. name,
        (builtin.env("MISE_DATA_DIR") or "${HOME}/.local/share/mise") .. "/installs/*/*/bin/" .. name,
        (builtin.env("MISE_DATA_DIR") or "${HOME}/.local/share/mise") .. "/installs/*/*/" .. name,
        "${HOME}/.local/share/fnm/node-versions/*/installation/bin/" .. name,
        "${HOME}/.asdf/installs/nodejs/*/bin/" .. name,
      },
    },
    verify = function(candidate)
      local packaged = program.package and packaged_version(candidate, program.package)
      if packaged then
        return true, packaged
      end
      local run = praxis.command_run({ program = candidate, args = { "--version" }, env = program.env })
      local output = run.stdout
      return run.success and output:lower():find(program.mark or "", 1, true) ~= nil, output:match("%d+%.%d+[%w.+-]*")
    end,
  })
  return { available = path ~= nil, process_path = path, version = version }
end

return builtin
