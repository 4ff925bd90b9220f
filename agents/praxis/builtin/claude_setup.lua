-- Reads Claude Code's settings: the user's, the project's, and an organisation's managed ones. The adapter in
-- plugins/claude has the same rules.

local builtin = require("praxis.builtin")
local helpers = require("praxis.helpers")

local get = builtin.get
local section = builtin.section

local setup = {}

---@return string
function setup.config_dir()
  return builtin.env("CLAUDE_CONFIG_DIR") or builtin.home() .. "/.claude"
end

---@return string
local function policy_dir()
  return praxis.os_name() == "macos" and "/Library/Application Support/ClaudeCode" or "/etc/claude-code"
end

--- Lists the files of managed settings. Which of them apply depends on the sign-in and on a server's response,
--- so crux obeys the restrictions of all.
---@return string[]
local function policy_paths()
  local paths = { policy_dir() .. "/managed-settings.json" }
  for _, path in ipairs(builtin.entries(policy_dir() .. "/managed-settings.d")) do
    paths[#paths + 1] = path:match("^.*/[^./][^/]*%.json$")
  end
  if praxis.os_name() == "macos" then
    local dir = "/Library/Managed Preferences/"
    local name = "com.anthropic.claudecode.plist"
    paths = builtin.concat(paths, { dir .. name, dir .. (builtin.env("USER") or "") .. "/" .. name })
  end
  return builtin.concat(paths, { setup.config_dir() .. "/remote-settings.json" })
end

---@param path string
---@return any
local function read_policy(path)
  if path:find("%.plist$") then
    return helpers.parse_json(praxis.command_run({ program = "/usr/bin/plutil", args = { "-convert", "json", "-o", "-", path } }).stdout)
  end
  return helpers.parse_json(praxis.read_file(path) or "")
end

--- Finds the main checkout of a linked worktree. That checkout's local settings also apply in the worktree.
---@param dir string
---@return string?
local function main_checkout(dir)
  for _, ancestor in ipairs(builtin.upward(dir)) do
    local record = (praxis.read_head(ancestor .. "/.git", 4096) or ""):match("^gitdir: (.*)/worktrees/[^/]*$")
    if record then
      return ((helpers.starts_with(record, "/") and record or ancestor .. "/" .. record):gsub("/%.git$", ""))
    end
  end
end

--- Returns the path under which Claude Code stores the state for `dir`: the main checkout of its repository.
---@param dir string
---@return string
function setup.project_of(dir)
  local top = builtin.downward(dir)[1]
  local main = not praxis.is_dir(top .. "/.git") and main_checkout(top) or top
  return get(praxis.file_info(main), "real_path") or main
end

---@class builtin.ClaudeSetup
---@field managed table[] the organisation's settings
---@field all table[] all settings, from the lowest precedence to the highest
---@field partial boolean some managed settings are unreadable, or computed as Claude Code starts

--- Reads the settings that apply in a folder.
---@param dir string?
---@param given table? the settings from a --settings flag
---@return builtin.ClaudeSetup
function setup.read(dir, given)
  local found = { managed = {}, partial = false }
  for _, path in ipairs(policy_paths()) do
    if praxis.path_exists(path) then
      local settings = read_policy(path)
      found.managed[#found.managed + 1] = section(settings)
      found.partial = found.partial or not settings or (get(settings, "policyHelper") or get(settings, "policyHelpers")) ~= nil
    end
  end
  local unmanaged = { builtin.read_json(setup.config_dir() .. "/settings.json") }
  for _, ancestor in ipairs(dir and builtin.upward(dir) or {}) do
    table.insert(unmanaged, 2, builtin.read_json(ancestor .. "/.claude/settings.local.json"))
    table.insert(unmanaged, 2, builtin.read_json(ancestor .. "/.claude/settings.json"))
  end
  local main = dir and main_checkout(dir)
  if main then
    table.insert(unmanaged, 2, builtin.read_json(main .. "/.claude/settings.local.json"))
  end
  found.all = builtin.concat(unmanaged, { given }, found.managed)
  return found
end

--- Returns a setting's value from the last table in `list` that has it.
---@param list table[]
---@param ... string the keys that lead to it
---@return any
function setup.value(list, ...)
  for i = #list, 1, -1 do
    if get(list[i], ...) ~= nil then
      return get(list[i], ...)
    end
  end
end

--- Concatenates a list setting from all tables in `list`.
---@param list table[]
---@param ... string the keys that lead to it
---@return any[]
local function join_lists(list, ...)
  local items = {}
  for _, settings in ipairs(list) do
    items = builtin.concat(items, section(settings, ...))
  end
  return items
end

---@param list any[]
---@param test fun(item: any): any
---@return boolean
local function any(list, test)
  for _, item in ipairs(list) do
    if test(item) then
      return true
    end
  end
  return false
end

---@param found builtin.ClaudeSetup
---@param name string
---@return boolean
function setup.policy_sets(found, name)
  return any(found.managed, function(settings) return settings[name] == true end)
end

--- Reads the environment as Claude Code does, where the env of its settings wins.
---@param found builtin.ClaudeSetup
---@param name string
---@return string
function setup.variable(found, name)
  return tostring(setup.value(found.all, "env", name) or builtin.env(name) or "")
end

---@param found builtin.ClaudeSetup
---@param name string
---@return boolean
function setup.switched_on(found, name)
  return builtin.has({ "1", "true", "yes", "on" }, setup.variable(found, name):lower())
end

--- Returns the name of the setting that forbids crux to add its MCP server, or nil. Under the first two
--- checked, --mcp-config makes Claude Code exit.
---@param found builtin.ClaudeSetup
---@param server table ctx.mcp_server
---@return string?
function setup.server_ban(found, server)
  local line = table.concat(builtin.concat({ server.command }, server.args), "\n")
  local function by_name(entry) return get(entry, "serverName") == "crux" end
  local function has_command(entry) return get(entry, "serverCommand") end
  local function by_command(entry)
    return table.concat(section(entry, "serverCommand"), "\n"):gsub("%${([%w_]+)}", builtin.env) == line
  end
  local denied = join_lists(found.all, "deniedMcpServers")
  local allowlist_sources = setup.policy_sets(found, "allowManagedMcpServersOnly") and found.managed or found.all
  local allowed = join_lists(allowlist_sources, "allowedMcpServers")
  -- Once the list holds any command, a name no longer admits a local server.
  local admits = any(allowed, has_command) and by_command or by_name
  if praxis.path_exists(policy_dir() .. "/managed-mcp.json") then
    return "managed-mcp.json"
  elseif setup.policy_sets(found, "disableSideloadFlags") then
    return "disableSideloadFlags"
  elseif any(denied, by_name) or any(denied, by_command) then
    return "deniedMcpServers"
  elseif setup.value(allowlist_sources, "allowedMcpServers") and not any(allowed, admits) then
    return "allowedMcpServers"
  end
end

--- Reports whether the organisation's managed-mcp.json already defines crux's server.
---@return boolean
function setup.server_is_managed()
  return get(builtin.read_json(policy_dir() .. "/managed-mcp.json"), "mcpServers", "crux") ~= nil
end

--- Reports whether a hook may be asked about commands. Every matcher counts except a plain list of other tools.
---@param group any
---@return boolean
local function may_decide_commands(group)
  local matcher = tostring(get(group, "matcher") or "")
  return not matcher:find("^[%w_|, ]+$") or matcher:find("Bash") ~= nil or matcher:find("Monitor") ~= nil
end

--- Reports whether any setting could let a readonly agent run a command that writes. Rules and hooks apply in
--- every permission mode.
---@param found builtin.ClaudeSetup
---@return boolean
function setup.shell_is_risky(found)
  local function allows_commands(rule) return tostring(rule):find("^Bash") or tostring(rule):find("^Monitor") end
  return found.partial
    or any(join_lists(found.all, "permissions", "allow"), allows_commands)
    or any(found.all, function(settings) return get(settings, "sandbox", "enabled") == true end)
    or any(join_lists(found.all, "hooks", "PreToolUse"), may_decide_commands)
    or any(join_lists(found.all, "hooks", "PermissionRequest"), may_decide_commands)
    or setup.switched_on(found, "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB")
end

return setup
