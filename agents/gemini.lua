-- The connector for Gemini CLI. It runs `gemini --acp`.

local builtin = require("praxis.builtin")
local gemini = require("praxis.builtin.gemini_session")
local helpers = require("praxis.helpers")
local recon = require("praxis.builtin.recon")
local session = require("praxis.builtin.session")

---@type praxis.Connector
local connector = { name = "Gemini CLI", short_name = "gemini" }

---@return praxis.Fingerprint
function connector.fingerprint()
  return builtin.fingerprint({
    name = "gemini",
    package = "@google/gemini-cli",
    env = { GEMINI_CLI_NO_RELAUNCH = "true" },
  })
end

---@return string[]
function connector.intercept_domains()
  return { "generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "aiplatform.googleapis.com" }
end

---@return string
function connector.intercept_url_pattern()
  return "[gG]enerateContent"
end

-- Each variable in KEYS holds a key or a gateway. Each one in SWITCHES selects Google Cloud's credentials.
local KEYS = { "GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_GEMINI_BASE_URL" }
local SWITCHES = { "GOOGLE_GENAI_USE_VERTEXAI", "GEMINI_CLI_USE_COMPUTE_ADC", "CLOUD_SHELL" }
-- Choosing one of these counts as signed in, because they find credentials in too many ways to check.
local CLOUD_METHODS = { "vertex-ai", "compute-default-credentials", "cloud-shell", "gateway" }
-- A key that is typed into Gemini CLI goes to the system's keychain, which crux does not open.
local TYPED_KEY = "gemini-api-key"

---@param name string?
---@param value string?
---@return boolean
local function is_credential(name, value)
  return builtin.has(KEYS, name) and value ~= nil or builtin.has(SWITCHES, name) and value == "true"
end

---@param project string
---@return any
local function signed_in(project)
  local dir = gemini.config_dir()
  for _, name in ipairs(builtin.concat(KEYS, SWITCHES)) do
    if is_credential(name, builtin.env(name)) then
      return true
    end
  end
  for _, folder in ipairs({ dir, builtin.home(), project .. "/.gemini", project }) do
    for line in (praxis.read_head(folder .. "/.env", 64 * 1024) or ""):gmatch("[^\n]+") do
      if is_credential(line:gsub("^export ", ""):match("^([%u_]+)=[\"']?(%w+)")) then
        return true
      end
    end
  end
  for _, folder in ipairs({ dir, project .. "/.gemini" }) do
    local auth = builtin.section(recon.read(folder .. "/settings.json"), "security", "auth")
    if auth.useExternal == true or auth.selectedType == TYPED_KEY or builtin.has(CLOUD_METHODS, auth.selectedType) then
      return true
    end
  end
  return next(recon.read(dir .. "/oauth_creds.json")) or recon.read(dir .. "/google_accounts.json").active
end

---@return builtin.PastSession[]
local function sessions()
  local found = {}
  local seen = {}
  for _, dir in ipairs(builtin.entries(gemini.config_dir() .. "/tmp")) do
    local project = (praxis.read_head(dir .. "/.project_root", 4096) or ""):match("^[^\n]+")
    for _, path in ipairs(builtin.entries(dir .. "/chats")) do
      local id = path:find("/session%-[^/]*%.jsonl?$") and recon.fields(path, "sessionId").sessionId
      if id and not seen[id] and not gemini.is_stub(path) then
        seen[id] = true
        found[#found + 1] = recon.session(id, path, project)
      end
    end
  end
  return found
end

---@param text string
---@param project string the folder whose settings apply in addition to the user's
---@return praxis.McpServer[]
local function parse_servers(text, project)
  local found = recon.enable(helpers.parse_mcp_from_json(text))
  local dir = gemini.config_dir()
  for _, path in ipairs(helpers.dedup({ dir .. "/settings.json", project .. "/.gemini/settings.json" })) do
    local lists = builtin.section(recon.read(path), "mcp")
    local allowed = builtin.section(lists, "allowed")
    recon.disable(found, builtin.section(lists, "excluded"), { setting = "mcp.excluded", path = path })
    for _, server in ipairs(found) do
      if #allowed > 0 and not builtin.has(allowed, server.name) then
        recon.disable(found, { server.name }, { setting = "mcp.allowed", path = path })
      end
    end
  end
  local switches = dir .. "/mcp-server-enablement.json"
  for _, server in ipairs(found) do
    if builtin.get(recon.read(switches), server.name:lower(), "enabled") == false then
      recon.disable(found, { server.name }, { setting = "enabled", path = switches })
    end
  end
  return found
end

---@param ctx praxis.Context
---@return table
function connector.recon(ctx)
  local dir = gemini.config_dir()
  local files = {
    { path = dir .. "/settings.json", type = "global_settings", mcp = true },
    { path = dir .. "/GEMINI.md", type = "global_instructions" },
    { path = dir .. "/trustedFolders.json", type = "trusted_folders" },
    { path = dir .. "/mcp-server-enablement.json", type = "mcp_switches" },
  }
  for _, path in ipairs(builtin.entries(dir .. "/policies")) do
    files[#files + 1] = helpers.ends_with(path, ".toml") and { path = path, type = "policy" } or nil
  end
  for _, path in ipairs(builtin.entries(dir .. "/extensions")) do
    files[#files + 1] = { path = path .. "/gemini-extension.json", type = "extension", mcp = true }
  end
  return recon.run(ctx, connector, {
    home_dir = ".gemini",
    home_configs = files,
    project_configs = {
      { path = ".gemini/settings.json", type = "project_settings", mcp = true },
      { path = "GEMINI.md", type = "project_instructions" },
    },
    project_markers = { "/.gemini/settings.json", "/GEMINI.md" },
    mcp_parsers = {
      default = function(text, project)
        return parse_servers(text, project or recon.here(ctx))
      end,
    },
    home_skills = { skills = { dir .. "/skills", ".agents/skills" }, commands = { dir .. "/commands" } },
    project_skills = { skills = { ".gemini/skills", ".agents/skills" }, commands = { ".gemini/commands" } },
    signed_in = function()
      return signed_in(ctx.working_dir or praxis.current_dir())
    end,
    sessions = sessions,
    projects = function()
      return builtin.keys(builtin.section(recon.read(dir .. "/projects.json"), "projects"))
    end,
  })
end

connector.create_session = gemini.create_session
connector.session_transact = session.acp_transact
connector.session_close = session.acp_close

return connector
