-- Extracts MCP servers from the config files of any agent.

local basics = require("praxis.helpers.basics")
local configs = require("praxis.helpers.configs")
local notes = require("praxis.helpers.notes")
local parse = require("praxis.helpers.parse")

local M = {}

---crux shows only the names in `env` and `headers`, and hides their values wherever else they appear.
---@class praxis.McpServer
---@field name string
---@field transport string
---@field command? string
---@field args? string[]
---@field url? string
---@field env? table<string, string>
---@field env_names? string[]
---@field headers? table<string, string>
---@field enabled boolean
---@field switched_by? praxis.McpSwitch[] the settings outside its entry that decide `enabled`
---@field source? string the file that defines it
---@field project? string

---@class praxis.McpSwitch
---@field setting string
---@field path string
---@field project? string

---@alias praxis.McpParser fun(text: string, project: string?, path: string?): praxis.McpServer[]

---@param name string
---@param entry any
---@return praxis.McpServer?
local function server_of(name, entry)
  if type(entry) ~= "table" then
    return nil
  end
  local words = type(entry.command) == "table" and basics.append({}, entry.command) or { entry.command }
  local command = table.remove(words, 1)
  local url = entry.httpUrl or entry.url or entry.serverUrl
  if type(command) ~= "string" and type(url) ~= "string" then
    return nil
  end
  local env = entry.env or entry.environment
  local env_names = basics.append(basics.keys(env), entry.env_vars)
  env_names[#env_names + 1] = entry.bearer_token_env_var
  local kind = entry.type or entry.transport
  return {
    name = name,
    transport = command and "stdio" or kind == "sse" and "sse" or "http",
    command = command,
    args = basics.append(words, entry.args),
    url = url,
    env = env,
    env_names = env_names,
    headers = entry.headers or entry.http_headers,
    enabled = entry.enabled ~= false and entry.disabled ~= true,
  }
end

---The servers in a table of them by name, in the order of their names.
---@param by_name any
---@param project string?
---@return praxis.McpServer[]
function M.from_table(by_name, project)
  local servers = {}
  for _, name in ipairs(basics.keys(by_name)) do
    local server = server_of(name, by_name[name])
    if server then
      server.project = project
      servers[#servers + 1] = server
    end
  end
  return servers
end

---The servers under `mcpServers`.
---@type praxis.McpParser
function M.from_json(text, project)
  return M.from_table((parse.json(text) or {}).mcpServers, project)
end

---The servers under `mcpServers`, or else at the top level.
---@type praxis.McpParser
function M.from_json_flexible(text, project)
  local value = parse.json(text) or {}
  return M.from_table(value.mcpServers or value, project)
end

---The servers under `mcp_servers`.
---@type praxis.McpParser
function M.from_toml(text, project)
  return M.from_table((parse.toml(text) or {}).mcp_servers, project)
end

---@param file table
---@param parsers table<string, praxis.McpParser>
---@return praxis.McpParser
local function parser_for(file, parsers)
  return parsers[file.mcp_key or file.mcp]
    or parsers[file.type]
    or parsers.default
    or basics.ends_with(file.path, ".toml") and M.from_toml
    or M.from_json
end

---The servers in those of `files` that are marked `mcp`, or that bring their own `content`.
---@param files praxis.ConfigFile[]|table[]
---@param parsers? table<string, praxis.McpParser>|praxis.McpParser
---@return praxis.McpServer[]
function M.extract(files, parsers)
  local named = type(parsers) == "table" and parsers or { default = parsers }
  local servers = {}
  for _, file in ipairs(files or {}) do
    local text = file.content or file.contents or file.mcp and select(2, configs.read(file.path))
    if text and text ~= "" then
      local project = file.project or file.context_path
      local what = "reading the MCP servers of " .. (file.path or "a config")
      for _, server in ipairs(basics.append({}, notes.attempt(what, parser_for(file, named), text, project, file.path))) do
        if type(server) == "table" then
          server.source = server.source or file.path
          server.project = server.project or project
        end
        servers[#servers + 1] = server
      end
    end
  end
  return servers
end

return M
