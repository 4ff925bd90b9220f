-- What the built-in connectors share: finding their program, and starting it.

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

--- Reads a variable, of which the agents take an empty one for none.
---@param name string
---@return string?
function builtin.env(name)
  local value = praxis.env_get(name)
  return value ~= "" and value or nil
end

--- Gives the PATH for a program. One that nvm or mise installed needs the node beside it.
---@param program string
---@return string
function builtin.search_path(program)
  local path, dir = builtin.env("PATH"), program:match("^(.*)/")
  if not path or not dir or (":" .. path .. ":"):find(":" .. dir .. ":", 1, true) then
    return path or dir or ""
  end
  return dir .. ":" .. path
end

---@class builtin.Program
---@field name string
---@field mark string? what its `--version` must mention, in lower case
---@field home_dirs string[]? where its own installer puts it
---@field env table<string, string>? what keeps its `--version` quick and off the network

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
      local env = { PATH = builtin.search_path(candidate) }
      for variable, value in pairs(program.env or {}) do
        env[variable] = value
      end
      local run = praxis.command_run({ program = candidate, args = { "--version" }, env = env })
      local said = run.stdout or ""
      return run.success and said:lower():find(program.mark or "", 1, true) ~= nil, said:match("%d+%.%d+[%w.+-]*")
    end,
  })
  return { available = path ~= nil, process_path = path, version = version }
end

return builtin
