-- The connector for Cursor's agent CLI. It runs `cursor-agent acp`.

local builtin = require("praxis.builtin")
local helpers = require("praxis.helpers")
local recon = require("praxis.builtin.recon")
local session = require("praxis.builtin.session")

---@type praxis.Connector
local connector = { name = "Cursor Agent", short_name = "cursor" }

---@return praxis.Fingerprint
function connector.fingerprint()
  return builtin.fingerprint({ name = "cursor-agent" })
end

---@return string[]
function connector.intercept_domains()
  return { "api2.cursor.sh", "agent.api5.cursor.sh", "agentn.api5.cursor.sh" }
end

---@return string
function connector.intercept_url_pattern()
  return "AgentService|ChatService"
end

---@return string
local function config_dir()
  local xdg = builtin.env("XDG_CONFIG_HOME")
  xdg = xdg and praxis.path_exists(xdg .. "/cursor/cli-config.json") and xdg .. "/cursor" or nil
  return builtin.env("CURSOR_CONFIG_DIR") or xdg or builtin.home() .. "/.cursor"
end

---@return any
local function signed_in()
  return helpers.has_any_env_var({ "CURSOR_API_KEY", "CURSOR_AUTH_TOKEN" })
    or next(builtin.section(recon.read(config_dir() .. "/cli-config.json"), "authInfo"))
    or recon.read(builtin.user_dir("XDG_CONFIG_HOME", ".config") .. "/cursor/auth.json").accessToken
end

--- Each session is a folder. Terminal sessions are grouped by a hash of their project's path.
---@return builtin.PastSession[]
local function sessions()
  local found = {}
  local root = config_dir()
  for _, group in ipairs(builtin.concat({ root .. "/acp-sessions" }, builtin.entries(root .. "/chats"))) do
    for _, dir in ipairs(builtin.entries(group)) do
      if praxis.is_dir(dir) then
        found[#found + 1] = recon.session(dir:match("[^/]+$"), dir, recon.fields(dir .. "/meta.json", "cwd").cwd)
      end
    end
  end
  return found
end

---@param ctx praxis.Context
---@return table
function connector.recon(ctx)
  local skills = { skills = { ".cursor/skills", ".agents/skills" }, commands = { ".cursor/commands" } }
  return recon.run(ctx, connector, {
    home_dir = ".cursor",
    home_configs = {
      { path = config_dir() .. "/cli-config.json", type = "global_settings" },
      { path = ".cursor/mcp.json", type = "global_mcp", mcp = true },
      { path = ".cursor/hooks.json", type = "global_hooks" },
    },
    project_configs = {
      { path = ".cursor/cli.json", type = "project_settings" },
      { path = ".cursor/mcp.json", type = "project_mcp", mcp = true },
      { path = ".cursor/hooks.json", type = "project_hooks" },
      { path = ".cursorrules", type = "project_instructions" },
      { path = "AGENTS.md", type = "project_instructions" },
    },
    project_markers = { "/.cursor/cli.json", "/.cursor/mcp.json", "/.cursor/rules", "/.cursorrules" },
    home_skills = skills,
    project_skills = skills,
    signed_in = signed_in,
    sessions = sessions,
  })
end

--- There is no flag for the model: crux sets it over ACP, where it also sets the mode again.
---@param ctx praxis.Context
---@return table
function connector.create_session(ctx)
  local tier = session.by_tier(ctx, {
    readonly = { "--mode", "ask" },
    standard = {},
    elevated = {},
    autonomous = { "--force" },
  })
  return session.start_acp(ctx, { args = builtin.concat(tier, ctx.args, { "acp" }) })
end

-- Cursor reports a failed turn as a normal one, with one of these texts as its last paragraph.
local REFUSALS = {
  "Please sign in to continue", "Upgrade your plan to continue", "Add a payment method to continue",
  "Check your settings to continue",
}

---@param ctx praxis.Context
---@param state table
---@param prompt string
---@return praxis.Turn
function connector.session_transact(ctx, state, prompt)
  local turn = session.acp_transact(ctx, state, prompt)
  local error_only = turn.response:match("^%s*(Error: [^\n]+)%s*$")
  local last_line = ("\n" .. turn.response:sub(-1000)):match("\n([^\n]+)%s*$") or ""
  if builtin.has(REFUSALS, last_line) or last_line:find("^Error: %a+: %[[%l_]+%]") then
    error(last_line, 0)
  elseif error_only then
    praxis.fail(error_only) -- no retry: the model may only be quoting a log
  end
  return turn
end

connector.session_close = session.acp_close

return connector
