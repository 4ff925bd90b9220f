-- The connector for Claude Desktop, an Electron application. It drives the application through its debug port.

local builtin = require("praxis.builtin")
local helpers = require("praxis.helpers")
local page = require("praxis.builtin.page")
local recon = require("praxis.builtin.recon")

--- Everything that crux assumes about the application. The team file's `browser` section overrides these keys.
local APP = {
  match = "claude.ai",
  input = '[data-testid="chat-input"], div.ProseMirror[contenteditable="true"]',
  message = ".font-claude-response, .font-claude-message",
  generating = 'button[aria-label="Stop response"], [data-is-streaming="true"]',
  -- Where to look for the program, unless `binary` is set.
  programs = {
    macos = { name = "Claude", global = { "/Applications/Claude.app/Contents/MacOS" }, home = "Applications/Claude.app/Contents/MacOS" },
    linux = { name = "claude-desktop", global = { "/usr/bin", "/usr/local/bin" }, home = ".local/bin" },
  },
}

---@type praxis.Connector
local connector = { name = "Claude Desktop", short_name = "claudedesktop", session_transact = page.transact, session_close = page.close }

--- Does not run the program, because even `--version` opens its window.
---@return praxis.Fingerprint
function connector.fingerprint()
  local program = APP.programs[praxis.os_name()] or APP.programs.linux
  local path = helpers.find_executable({
    name = program.name,
    global_dirs = program.global,
    home_dirs = { "${HOME}/" .. program.home },
    -- File names on macOS ignore case, so this name also matches Claude Code.
    verify = function(found)
      return program.name ~= "Claude" or found:find(".app/Contents/MacOS/", 1, true) ~= nil
    end,
  })
  local plist = path and praxis.read_head(praxis.path_join(path, "..", "..", "Info.plist"), 65536) or ""
  local version = plist:match("<key>CFBundleShortVersionString</key>%s*<string>([^<]+)")
  return { available = path ~= nil, process_path = path, version = version, optional = true }
end

---@return string[]
function connector.intercept_domains()
  return { "claude.ai", "api.anthropic.com" }
end

---@return string
function connector.intercept_url_pattern()
  return "completion|messages"
end

---@return string
local function data_dir()
  local macos = praxis.os_name() == "macos"
  return (macos and builtin.home() .. "/Library/Application Support" or builtin.user_dir("XDG_CONFIG_HOME", ".config")) .. "/Claude"
end

--- Chats are kept on the server. Code and Cowork sessions are files, by account and organization.
---@return builtin.PastSession[]
local function sessions()
  local found = {}
  for _, kind in ipairs({ "claude-code-sessions", "local-agent-mode-sessions" }) do
    for _, path in ipairs(praxis.walk_files(data_dir() .. "/" .. kind, 3)) do
      local id = path:match("/(local_[^/]+)%.json$")
      if id then
        found[#found + 1] = recon.session(id, path, kind == "claude-code-sessions" and recon.fields(path, "cwd").cwd or nil)
      end
    end
  end
  return found
end

---@param ctx praxis.Context
---@return table
function connector.recon(ctx)
  local dir = data_dir()
  return recon.run(ctx, connector, {
    home_configs = {
      { path = dir .. "/claude_desktop_config.json", type = "global_settings", mcp = true },
      { path = dir .. "/config.json", type = "app_config" },
      { path = dir .. "/developer_settings.json", type = "developer_settings" },
    },
    home_skills = { skills = praxis.glob_files(dir .. "/local-agent-mode-sessions/skills-plugin/*/*/skills"), commands = {} },
    project_skills = { skills = {}, commands = {} },
    sessions = sessions,
    signed_in = function()
      local config = recon.read(dir .. "/config.json")
      return config["oauth:tokenCache"] or config["oauth:tokenCacheV2"]
    end,
  })
end

---@param ctx praxis.Context
---@return table
function connector.create_session(ctx)
  local app = page.describe(ctx, APP)
  if app.port or app.url then
    return page.open(ctx, app)
  end
  local advice = "use its web app instead, with `browser: {url: https://claude.ai/new}`"
  app.binary = app.binary or ctx.process_path or ""
  if app.binary == "" then
    error("Claude Desktop was not found; name its program in browser.binary, or " .. advice, 0)
  end
  local ok, state = pcall(page.open, ctx, app)
  if not ok then
    error(("%s\nRecent releases of Claude Desktop refuse a debug port; %s"):format(tostring(state), advice), 0)
  end
  return state
end

return connector
