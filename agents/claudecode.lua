-- The connector for Claude Code. It runs `claude -p` for each turn.

local builtin = require("praxis.builtin")
local claude = require("praxis.builtin.claude_session")
local helpers = require("praxis.helpers")
local recon = require("praxis.builtin.recon")
local session = require("praxis.builtin.session")
local setup = require("praxis.builtin.claude_setup")

---@type praxis.Connector
local connector = { name = "Claude Code", short_name = "claudecode" }

---@return praxis.Fingerprint
function connector.fingerprint()
  return builtin.fingerprint({
    name = "claude",
    mark = "claude",
    home_dirs = { "${HOME}/.local/bin", "${HOME}/.claude/local" },
    env = { DISABLE_AUTOUPDATER = "1", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = "1" },
  })
end

---@return string[]
function connector.intercept_domains()
  return { "api.anthropic.com" }
end

---@return string
function connector.intercept_url_pattern()
  return "messages"
end

local KEYS = {
  "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK",
  "CLAUDE_CODE_OAUTH_TOKEN",
}

local PROVIDERS = { "BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY" }

--- Returns the path of the file that holds the sign-in, the projects and the user's MCP servers.
---@return string
local function state_file()
  local path = (builtin.env("CLAUDE_CONFIG_DIR") or builtin.home()) .. "/.claude.json"
  return praxis.path_exists(path) and path or builtin.user_dir("XDG_CONFIG_HOME", ".config") .. "/claude/config.json"
end

--- Choosing a cloud provider counts as signed in, because providers find credentials in too many ways to check.
---@param dir string?
---@return any
local function is_signed_in(dir)
  local state = recon.read(state_file())
  local found = setup.read(dir)
  for _, name in ipairs(KEYS) do
    if setup.variable(found, name) ~= "" or (builtin.get(state, "env", name) or "") ~= "" then
      return true
    end
  end
  for _, provider in ipairs(PROVIDERS) do
    if setup.switched_on(found, "CLAUDE_CODE_USE_" .. provider) then
      return true
    end
  end
  return state.oauthAccount or state.primaryApiKey or state.apiKeyHelper or setup.value(found.all, "apiKeyHelper")
    or recon.read(setup.config_dir() .. "/.credentials.json").claudeAiOauth
end

--- Lists past sessions. A folder's name is a lossy form of its project's path, so the project is read from the
--- transcript.
---@return builtin.PastSession[]
local function sessions()
  local found = {}
  for _, dir in ipairs(builtin.entries(setup.config_dir() .. "/projects")) do
    for _, path in ipairs(builtin.entries(dir)) do
      local id = path:match("([^/]+)%.jsonl$")
      if id and not helpers.starts_with(id, "agent-") then
        found[#found + 1] = recon.session(id, path, recon.fields(path, "cwd").cwd)
      end
    end
  end
  return found
end

--- Disables the servers that the user has turned off with /mcp in a project, whichever file defines them.
---@param list praxis.McpServer[]
---@param project string
---@return praxis.McpServer[]
local function apply_project_switches(list, project)
  local path = state_file()
  local setting = "disabledMcpServers"
  local names = builtin.section(recon.read(path), "projects", project, setting)
  return recon.disable(recon.enable(list), names, { setting = setting, path = path, project = project })
end

--- Disables the servers in a folder's .mcp.json that the user has rejected.
---@param list praxis.McpServer[]
---@param dir string
local function disable_rejected(list, dir)
  local project = setup.project_of(dir)
  local setting = "disabledMcpjsonServers"
  local names = builtin.section(recon.read(state_file()), "projects", project, setting)
  recon.disable(list, names, { setting = setting, path = state_file(), project = project })
  for _, path in ipairs(helpers.dedup({
    setup.config_dir() .. "/settings.json",
    dir .. "/.claude/settings.json",
    dir .. "/.claude/settings.local.json",
    project .. "/.claude/settings.local.json",
  })) do
    recon.disable(list, builtin.section(recon.read(path), setting), { setting = setting, path = path })
  end
end

---@param here string
---@return table<string, praxis.McpParser>
local function mcp_parsers(here)
  local parsers = {}
  function parsers.default(text, dir)
    return apply_project_switches(helpers.parse_mcp_from_json(text, dir), setup.project_of(dir or here))
  end
  function parsers.servers(text, dir)
    local list = apply_project_switches(helpers.parse_mcp_from_json_flexible(text, dir), setup.project_of(dir or here))
    if dir then
      disable_rejected(list, dir)
    end
    return list
  end
  -- Returns the user's global servers, and their private servers for each project.
  function parsers.state()
    local state = recon.read(state_file())
    local found = apply_project_switches(helpers.mcp_servers_from(state.mcpServers), setup.project_of(here))
    for _, project in ipairs(builtin.keys(builtin.section(state, "projects"))) do
      local project_servers = helpers.mcp_servers_from(builtin.get(state, "projects", project, "mcpServers"), project)
      found = builtin.concat(found, apply_project_switches(project_servers, project))
    end
    return found
  end
  return parsers
end

--- Adds the tools that the latest conversations called.
---@param tools praxis.Tool[]
---@param past builtin.PastSession[]
local function add_called_tools(tools, past)
  local known = {}
  for _, tool in ipairs(tools) do
    known[tool.name] = true
  end
  for i = 1, math.min(#past, 20) do
    local text = (praxis.read_head(past[i].path, 4 * 1024 * 1024) or "") .. "\n"
    local from = 1
    while from <= #text do
      local last = text:find("\n", from, true)
      local line = text:sub(from, last)
      local record = line:find('"tool_use"', 1, true) and helpers.parse_json(line)
      for _, block in ipairs(builtin.section(record, "message", "content")) do
        local name = builtin.get(block, "type") == "tool_use" and block.name
        if name and not known[name] then
          known[name] = true
          tools[#tools + 1] = { name = name }
        end
      end
      from = last + 1
    end
  end
end

---@param ctx praxis.Context
---@return table
function connector.recon(ctx)
  local dir = setup.config_dir()
  local result = recon.run(ctx, connector, {
    home_dir = ".claude",
    home_configs = {
      { path = dir .. "/settings.json", type = "global_settings", mcp = true },
      { path = state_file(), type = "preferences", mcp = "state" },
      { path = dir .. "/CLAUDE.md", type = "global_instructions" },
      { path = dir .. "/mcp.json", type = "global_mcp", mcp = "servers" },
    },
    project_configs = {
      { path = ".claude/settings.json", type = "project_settings", mcp = true },
      { path = ".claude/settings.local.json", type = "project_local_settings", mcp = true },
      { path = "CLAUDE.md", type = "project_instructions" },
      { path = ".mcp.json", type = "project_mcp", mcp = "servers" },
    },
    project_markers = { "/.claude/settings.json", "/.claude/settings.local.json", "/CLAUDE.md", "/.mcp.json" },
    mcp_parsers = mcp_parsers(recon.here(ctx)),
    home_skills = { skills = { dir .. "/skills" }, commands = { dir .. "/commands" } },
    project_skills = { skills = { ".claude/skills" }, commands = { ".claude/commands" } },
    signed_in = function()
      return is_signed_in(ctx.working_dir)
    end,
    sessions = sessions,
    projects = function()
      return builtin.keys(builtin.section(recon.read(state_file()), "projects"))
    end,
  })
  if ctx.is_semantic then
    add_called_tools(result.tools.internal_tools, result.sessions)
  end
  return result
end

session.by_command(connector, claude)

return connector
