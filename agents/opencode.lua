-- The connector for OpenCode. It runs `opencode acp`.

local builtin = require("praxis.builtin")
local helpers = require("praxis.helpers")
local opencode = require("praxis.builtin.opencode_session")
local recon = require("praxis.builtin.recon")
local session = require("praxis.builtin.session")

---@type praxis.Connector
local connector = { name = "OpenCode", short_name = "opencode" }

local OFFLINE = { OPENCODE_DISABLE_AUTOUPDATE = "1", OPENCODE_DISABLE_MODELS_FETCH = "1" }

---@return praxis.Fingerprint
function connector.fingerprint()
  return builtin.fingerprint({
    name = "opencode",
    package = "opencode-ai",
    home_dirs = { "${HOME}/.opencode/bin" },
    env = OFFLINE,
  })
end

---@return string[]
function connector.intercept_domains()
  return {
    "opencode.ai", "api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com", "openrouter.ai",
  }
end

---@return string
function connector.intercept_url_pattern()
  return "messages|responses|chat/completions|[gG]enerateContent"
end

-- The variables that enable OpenCode's most common providers, clouds and gateways.
local KEYS = {
  "OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY",
  "OPENROUTER_API_KEY", "AZURE_API_KEY", "AI_GATEWAY_API_KEY", "CLOUDFLARE_API_TOKEN",
  "AWS_BEARER_TOKEN_BEDROCK", "AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE",
  "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
  "GOOGLE_VERTEX_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCP_PROJECT", "GCLOUD_PROJECT",
}

-- A provider's options that give a key, a gateway, a Bedrock profile or a Vertex project.
local OPTIONS = { "apiKey", "baseURL", "profile", "project" }

---@return string
local function data_dir()
  return builtin.user_dir("XDG_DATA_HOME", ".local/share") .. "/opencode"
end

---@param config any
---@return boolean
local function has_provider(config)
  for _, provider in pairs(builtin.section(config, "provider")) do
    for _, option in ipairs(OPTIONS) do
      local value = builtin.get(provider, "options", option)
      if type(value) == "string" and value:gsub("{env:(.-)}", function(name) return builtin.env(name) or "" end) ~= "" then
        return true
      end
    end
  end
  return false
end

---@param project string
---@return any
local function signed_in(project)
  local inline = builtin.section(helpers.parse_json(builtin.env("OPENCODE_CONFIG_CONTENT") or "{}"))
  for _, config in ipairs(builtin.concat(opencode.filed_configs(project), { inline })) do
    if has_provider(config) then
      return true
    end
  end
  return helpers.has_any_env_var(KEYS) or next(recon.read(data_dir() .. "/auth.json"))
end

--- Lists past sessions, which are in SQLite, with `opencode db`. Unlike `session list`, it loads no project's
--- plugins.
---@param program string?
---@return builtin.PastSession[]
local function sessions(program)
  local store = builtin.inside(data_dir(), builtin.env("OPENCODE_DB") or "opencode.db")
  if not praxis.path_exists(store) then
    return {}
  elseif not program or program == "" then
    helpers.note("the sessions in " .. store .. " can be listed only where OpenCode is installed")
    return {}
  end
  local query = "SELECT id, directory AS project, time_updated / 1000 AS modified FROM session"
    .. " WHERE parent_id IS NULL ORDER BY time_updated DESC LIMIT 300"
  local run = praxis.command_run({
    program = program,
    args = { "db", query, "--format", "json", "--pure" },
    cwd = data_dir(),
    env = OFFLINE,
    timeout_secs = 20,
  })
  local rows = run.success and helpers.parse_json(run.stdout)
  if not rows then
    helpers.note("`opencode db` could not list the sessions in " .. store)
  end
  for _, row in ipairs(rows or {}) do
    row.path = store
  end
  return rows or {}
end

--- Lists the config files that apply in a folder, from the lowest precedence to the highest.
---@param user_files praxis.ConfigTemplate[]
---@param dir string
---@return string[]
local function config_layers(user_files, dir)
  local layers = {}
  for i, file in ipairs(user_files) do
    layers[i] = file.path
  end
  for _, name in ipairs({ "/opencode.json", "/.opencode/opencode.json" }) do
    for _, folder in ipairs(builtin.downward(dir)) do
      layers = builtin.concat(layers, { folder .. name, folder .. name .. "c" })
    end
  end
  return layers
end

---@param ctx praxis.Context
---@return table
function connector.recon(ctx)
  local dir = opencode.config_dir()
  local files = {}
  local extra = builtin.env("OPENCODE_CONFIG_DIR") or dir
  for _, path in ipairs({
    dir .. "/config.json", dir .. "/opencode.json", dir .. "/opencode.jsonc",
    extra .. "/opencode.json", extra .. "/opencode.jsonc", builtin.env("OPENCODE_CONFIG"),
  }) do
    files[#files + 1] = { path = builtin.inside(praxis.current_dir(), path), type = "global_settings", mcp = true }
  end
  return recon.run(ctx, connector, {
    home_dir = ".config/opencode",
    home_configs = builtin.concat(files, { { path = dir .. "/AGENTS.md", type = "global_instructions" } }),
    project_configs = {
      { path = "opencode.json", type = "project_settings", mcp = true },
      { path = "opencode.jsonc", type = "project_settings", mcp = true },
      { path = ".opencode/opencode.json", type = "project_settings", mcp = true },
      { path = ".opencode/opencode.jsonc", type = "project_settings", mcp = true },
      { path = "AGENTS.md", type = "project_instructions" },
    },
    project_markers = { "/opencode.json", "/opencode.jsonc", "/.opencode" },
    mcp_parsers = {
      default = function(text, project, path)
        local found = helpers.mcp_servers_from(builtin.get(helpers.parse_json(text), "mcp"))
        return recon.merge_enabled(found, path, config_layers(files, project or recon.here(ctx)), "mcp")
      end,
    },
    home_skills = {
      skills = { dir .. "/skills", dir .. "/skill", ".claude/skills", ".agents/skills" },
      commands = { dir .. "/commands", dir .. "/command" },
    },
    project_skills = {
      skills = { ".opencode/skills", ".opencode/skill", ".claude/skills", ".agents/skills" },
      commands = { ".opencode/commands", ".opencode/command" },
    },
    signed_in = function()
      return signed_in(ctx.working_dir or praxis.current_dir())
    end,
    sessions = function()
      return sessions(ctx.process_path)
    end,
  })
end

connector.create_session = opencode.create_session
connector.session_transact = session.acp_transact
connector.session_close = session.acp_close

return connector
