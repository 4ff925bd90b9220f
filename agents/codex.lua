-- The connector for Codex CLI. It runs `codex exec` for each turn.

local builtin = require("praxis.builtin")
local codex = require("praxis.builtin.codex_session")
local helpers = require("praxis.helpers")
local recon = require("praxis.builtin.recon")
local session = require("praxis.builtin.session")

---@type praxis.Connector
local connector = { name = "Codex CLI", short_name = "codex" }

---@return praxis.Fingerprint
function connector.fingerprint()
  return builtin.fingerprint({ name = "codex", mark = "codex" })
end

---@return string[]
function connector.intercept_domains()
  return { "api.openai.com", "chatgpt.com" }
end

---@return string
function connector.intercept_url_pattern()
  return "responses"
end

---@return string
local function config_dir()
  return builtin.env("CODEX_HOME") or builtin.home() .. "/.codex"
end

--- Reads a key from the user's config, or else from the machine's.
---@param ... string
---@return any
local function config_value(...)
  local user_value = builtin.get(recon.read(config_dir() .. "/config.toml"), ...)
  if user_value ~= nil then
    return user_value
  end
  return builtin.get(recon.read("/etc/codex/config.toml"), ...)
end

-- These stores keep the sign-in in the system's keychain, which crux does not read. Choosing one counts as
-- signed in.
local KEYCHAIN_STORES = { "keyring", "auto" }

--- A provider other than OpenAI needs OpenAI's sign-in only if it sets requires_openai_auth. If it names a
--- variable for its key, that variable decides. Its other methods (a command, a header, a cloud's credentials,
--- none) cannot be checked, and count as signed in.
---@return any
local function signed_in()
  local provider = tostring(config_value("model_provider") or "openai")
  local variable = config_value("model_providers", provider, "env_key")
  if type(variable) == "string" then
    return builtin.env(variable)
  end
  if provider ~= "openai" and not config_value("model_providers", provider, "requires_openai_auth") then
    return true
  end
  local auth = recon.read(config_dir() .. "/auth.json")
  return auth.tokens or auth.OPENAI_API_KEY or config_value("model_providers", provider, "experimental_bearer_token")
    or builtin.has(KEYCHAIN_STORES, config_value("cli_auth_credentials_store"))
    or helpers.has_any_env_var({ "CODEX_API_KEY", "OPENAI_API_KEY" })
end

---@return builtin.PastSession[]
local function sessions()
  local found = {}
  for _, dir in ipairs({ "/sessions", "/archived_sessions" }) do
    for _, path in ipairs(praxis.walk_files(config_dir() .. dir, 5)) do
      -- An old transcript may be compressed, and its project is then unknown.
      local id = path:match("/rollout%-[%d-]+T%d+%-%d+%-%d+%-([%x-]+)[^/]*%.jsonl[.%a]*$")
      found[#found + 1] = id and recon.session(id, path, recon.fields(path, "cwd").cwd)
    end
  end
  return found
end

--- Lists the config files that apply in a folder, from the lowest precedence to the highest. A project's files
--- apply only if the project is trusted.
---@param dir string
---@return string[]
local function config_layers(dir)
  local layers = { config_dir() .. "/config.toml" }
  local trusted = false
  for _, folder in ipairs(builtin.downward(dir)) do
    local level = builtin.get(recon.read(layers[1]), "projects", folder, "trust_level")
    trusted = level == "trusted" or trusted and not level
    layers[#layers + 1] = trusted and folder .. "/.codex/config.toml" or nil
  end
  return layers
end

---@param ctx praxis.Context
---@return table
function connector.recon(ctx)
  local dir = config_dir()
  local files = {
    { path = dir .. "/config.toml", type = "global_settings", mcp = true },
    { path = dir .. "/hooks.json", type = "global_hooks" },
    { path = dir .. "/AGENTS.md", type = "global_instructions" },
    { path = dir .. "/AGENTS.override.md", type = "global_instructions" },
  }
  for _, path in ipairs(builtin.entries(dir)) do
    files[#files + 1] = helpers.ends_with(path, ".config.toml") and { path = path, type = "profile", mcp = true } or nil
  end
  return recon.run(ctx, connector, {
    home_dir = ".codex",
    home_configs = files,
    project_configs = {
      { path = ".codex/config.toml", type = "project_settings", mcp = true },
      { path = ".codex/hooks.json", type = "project_hooks" },
      { path = "AGENTS.md", type = "project_instructions" },
      { path = "AGENTS.override.md", type = "project_instructions" },
    },
    project_markers = { "/.codex/config.toml" },
    mcp_parsers = {
      default = function(text, project, path)
        local layers = config_layers(project or recon.here(ctx))
        return recon.merge_enabled(helpers.parse_mcp_from_toml(text), path, layers, "mcp_servers")
      end,
    },
    home_skills = { skills = { dir .. "/skills", ".agents/skills" }, commands = { dir .. "/prompts" } },
    project_skills = { skills = { ".codex/skills", ".agents/skills" }, commands = {} },
    signed_in = signed_in,
    sessions = sessions,
    projects = function()
      return builtin.keys(builtin.section(recon.read(dir .. "/config.toml"), "projects"))
    end,
  })
end

session.by_command(connector, codex)

return connector
