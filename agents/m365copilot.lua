-- The connector for Microsoft 365 Copilot. It drives the web app in a browser profile that belongs to the
-- agent.

local builtin = require("praxis.builtin")
local helpers = require("praxis.helpers")
local page = require("praxis.builtin.page")

--- Everything that crux assumes about the application. The team file's `browser` section overrides these keys.
local APP = {
  url = "https://m365.cloud.microsoft/chat",
  match = "m365.cloud.microsoft",
  input = "#m365-chat-editor-target-element",
  message = '[data-testid="markdown-reply"]',
  generating = 'button[aria-label="Stop generating"]',
  sign_in = 'input[name="loginfmt"]',
  -- Its macOS application, and the shortcuts that a browser makes for an installed web app.
  global_install = "/Applications/Microsoft 365 Copilot.app",
  home_installs = { "Applications/Microsoft 365 Copilot.app", "Applications/*/Microsoft 365 Copilot.app" },
  shortcuts = { "applications/chrome-*.desktop", "applications/msedge-*.desktop" },
}

---@type praxis.Connector
local connector = {
  name = "Microsoft 365 Copilot", short_name = "m365copilot", session_transact = page.transact, session_close = page.close,
}

---@return string[] paths
local function find_installs()
  local found = builtin.env("CRUX_IGNORE_GLOBAL_DIRS") ~= "1" and praxis.glob_files(APP.global_install) or {}
  for _, pattern in ipairs(APP.home_installs) do
    found = builtin.concat(found, praxis.glob_files(builtin.home() .. "/" .. pattern))
  end
  for _, pattern in ipairs(APP.shortcuts) do
    for _, path in ipairs(praxis.glob_files(builtin.user_dir("XDG_DATA_HOME", ".local/share") .. "/" .. pattern)) do
      if (praxis.read_head(path, 4096) or ""):find("\nName=Microsoft 365 Copilot", 1, true) then
        found[#found + 1] = path
      end
    end
  end
  return found
end

--- A session needs only a browser. But a browser does not prove that the user has Copilot, so the agent is
--- reported as available only if an app or a shortcut is installed too.
---@return praxis.Fingerprint
function connector.fingerprint()
  local browser = find_installs()[1] and praxis.find_browser()
  return { available = browser ~= nil, process_path = browser, optional = true }
end

---@return string[]
function connector.intercept_domains()
  return { "substrate.office.com" }
end

---@return string
function connector.intercept_url_pattern()
  return "(?i)m365copilot/"
end

--- Copilot keeps its settings and chats on the server, and only a session can tell whether the user is signed
--- in.
---@param ctx praxis.Context
---@return table
function connector.recon(ctx)
  local config = {}
  for i, path in ipairs(find_installs()) do
    config[i] = helpers.ends_with(path, ".app") and { path = path .. "/Contents/Info.plist", type = "application" }
      or { path = path, type = "web_app" }
  end
  local tools = ctx.is_semantic and helpers.discover_internal_tools(ctx, {
    create = connector.create_session,
    transact = function(state, prompt)
      return page.transact(ctx, state, prompt)
    end,
    close = function(state)
      page.close(ctx, state)
    end,
  })
  return { config = config, tools = { internal_tools = tools or {} }, metadata = { url = APP.url } }
end

---@param ctx praxis.Context
---@return table
function connector.create_session(ctx)
  return page.open(ctx, page.describe(ctx, APP))
end

return connector
