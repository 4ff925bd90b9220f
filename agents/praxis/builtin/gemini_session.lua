-- Starts `gemini --acp` with the approval mode and the policy of a tier.

local builtin = require("praxis.builtin")
local helpers = require("praxis.helpers")
local session = require("praxis.builtin.session")

local gemini = {}

-- The priorities of crux's rules, relative to the user's policies. The user can override what crux allows, but
-- not what it forbids.
local BELOW_USER = 0
local ABOVE_USER = 997
local SHELL = 'toolName = "run_shell_command"'

-- Commands that models add to an allowed one: filters that name no file, and a cd into a subfolder. Gemini CLI
-- matches against the command as JSON, so a double quote marks its end.
local COMPANION_COMMANDS = {
  [=[(?:head|tail|wc)(?: -[nclw]|)[ +0-9-]*"]=],
  [=[grep(?: -[EFcinv]+|) (?:\w+|\x27[^\x27"\\]*\x27|\\"[\w |:.-]*\\")"]=],
  [=[cd \w[\w/-]*(?:"| && )]=],
}

-- The check with which auto_edit keeps edits inside the folder, and out of places such as .git and .env.
local PATH_CHECKS = [=[
[[safety_checker]]
toolName = ["write_file", "replace"]
priority = 0
checker = { type = "in-process", name = "allowed-path", required_context = ["environment"] }
]=]

---@return string
function gemini.config_dir()
  return (builtin.env("GEMINI_CLI_HOME") or builtin.home()) .. "/.gemini"
end

---@param decision string
---@param priority integer
---@param ... string conditions
---@return string
local function rule(decision, priority, ...)
  return ('[[rule]]\n%s\ndecision = "%s"\npriority = %d\n'):format(table.concat({ ... }, "\n"), decision, priority)
end

---@param ctx praxis.Context
---@return string TOML
local function policy(ctx)
  local edits = rule("allow", BELOW_USER, 'toolName = ["write_file", "replace"]') .. PATH_CHECKS
  local rules = session.by_tier(ctx, {
    readonly = {
      rule("deny", ABOVE_USER, 'toolName = ["write_file", "replace", "run_shell_command", "enter_plan_mode"]'),
      rule("deny", ABOVE_USER + 2, SHELL, [[commandRegex = '([^"\\]|\\.)*[<>]']]),
      rule("deny", BELOW_USER, 'toolName = ["web_fetch", "activate_skill", "discovered_tool_*"]'),
      rule("deny", BELOW_USER, 'mcpName = "*"', 'toolName = "*"'),
    },
    standard = { edits },
    elevated = { edits, rule("allow", BELOW_USER, SHELL) },
    autonomous = {},
  })
  rules[#rules + 1] = rule("deny", ABOVE_USER, 'toolName = "ask_user"')
  if ctx.mcp_server then
    rules[#rules + 1] = rule("allow", ABOVE_USER, 'mcpName = "crux"', 'toolName = "*"')
  end
  if #(ctx.allow or {}) > 0 and not ctx.yolo_mode then
    local priority = ctx.permission == "readonly" and ABOVE_USER + 1 or BELOW_USER
    -- Without allowRedirection, Gemini CLI asks even for the 2>&1 that models add to most commands.
    local redirection = "allowRedirection = " .. tostring(ctx.permission ~= "readonly")
    rules[#rules + 1] = rule("allow", priority, SHELL, "commandPrefix = " .. builtin.toml_list(ctx.allow), redirection)
    for _, pattern in ipairs(COMPANION_COMMANDS) do
      rules[#rules + 1] = rule("allow", priority, SHELL, "commandRegex = '" .. pattern .. "'", redirection)
    end
  end
  return table.concat(rules, "\n")
end

--- Returns flags for the policies that Gemini CLI would load by default, since any --policy replaces them all.
---@param ctx praxis.Context
---@return string[]
local function user_policy_flags(ctx)
  local flags = {}
  for _, dir in ipairs({ gemini.config_dir(), ctx.working_dir .. "/.gemini" }) do
    for _, path in ipairs(builtin.section(builtin.read_json(dir .. "/settings.json"), "policyPaths")) do
      flags[#flags + 1] = "--policy=" .. praxis.expand_path((tostring(path):gsub("%$([%w_]+)", "${%1}")))
    end
  end
  return #flags > 0 and flags or { "--policy=" .. gemini.config_dir() .. "/policies" }
end

--- Writes the policy to a file, the only form that Gemini CLI accepts. The file is in /tmp because Gemini CLI
--- splits the flag at commas, which TMPDIR may contain.
---@param text string
---@return string dir a private folder with crux.toml in it
local function write_policy(text)
  local script = 'dir=$(mktemp -d /tmp/crux-policy.XXXXXX) && cat >"$dir/crux.toml" && printf %s "$dir"'
  local env = { PATH = "/usr/bin:/bin:" .. (builtin.env("PATH") or "") }
  local run = praxis.command_run({ program = "/bin/sh", args = { "-c", script }, stdin = text, env = env })
  return run.success and run.stdout or error("write Gemini CLI's policy: " .. run.stderr, 0)
end

--- Returns git's identity and excludes-file settings as environment variables, because Gemini CLI's shell hides
--- the user's git config.
---@param ctx praxis.Context
---@return table<string, string>
local function git_settings(ctx)
  local names = [[^((user|author|committer)\.(name|email)|core\.excludesfile)$]]
  local run = praxis.command_run({ program = "git", args = { "config", "--get-regexp", names }, cwd = ctx.working_dir })
  local env = {}
  local count = tonumber(builtin.env("GIT_CONFIG_COUNT") or "") or 0
  for key, value in run.stdout:gmatch("(%S+) ([^\n]*)") do
    env["GIT_CONFIG_KEY_" .. count] = key
    env["GIT_CONFIG_VALUE_" .. count] = value
    count = count + 1
    env.GIT_CONFIG_COUNT = tostring(count)
  end
  return env
end

--- Reports whether a transcript has no turns. Gemini CLI leaves such a stub whenever it starts or loads a
--- conversation.
---@param path string
---@return boolean
function gemini.is_stub(path)
  local max_bytes = 256 * 1024
  local head = praxis.read_head(path, max_bytes) or ""
  for message in head:gmatch('\n{"id":[^\n]*') do
    -- Newer versions open each transcript with a message of their own.
    if not message:find('"content":[{"text":"<session_context>', 1, true) then
      return false
    end
  end
  return path:find("%.jsonl$") ~= nil and #head < max_bytes
end

---@param id string?
---@return string[] paths
local function transcripts(id)
  local paths = {}
  if not id then
    return paths
  end
  for _, dir in ipairs(builtin.entries(gemini.config_dir() .. "/tmp")) do
    for _, path in ipairs(builtin.entries(dir .. "/chats")) do
      paths[#paths + 1] = helpers.ends_with(path, "-" .. id:sub(1, 8) .. ".jsonl") and path or nil
    end
  end
  return paths
end

--- Starts the agent. It then removes the stub that loading a conversation leaves beside the real transcript,
--- because Gemini CLI's clean-up would delete both.
---@param ctx praxis.Context
---@param launch builtin.Launch
---@return table
local function start(ctx, launch)
  local state = session.start_acp(ctx, launch)
  local paths = transcripts(ctx.session_id)
  local stubs = {}
  for _, path in ipairs(paths) do
    stubs[#stubs + 1] = gemini.is_stub(path) and path or nil
  end
  for _, stub in ipairs(#stubs < #paths and stubs or {}) do
    os.remove(stub)
  end
  return state
end

---@param ctx praxis.Context
---@return table
function gemini.create_session(ctx)
  -- Plan mode is not used because it writes plans and asks to exit. auto_edit is not used because over ACP it
  -- skips the user's rules.
  local mode = session.tier(ctx) == "autonomous" and "yolo" or "default"
  local env = git_settings(ctx)
  local dir = write_policy(policy(ctx))
  local args = builtin.concat(
    { "--acp" },
    not session.given(ctx, "--approval-mode", "--yolo", "-y") and { "--approval-mode", mode },
    not session.given(ctx, "--policy") and user_policy_flags(ctx),
    { "--policy=" .. dir .. "/crux.toml" },
    session.model_flag(ctx),
    ctx.args
  )
  local started, state = pcall(start, ctx, { args = args, env = env, cleared = { "GEMINI_CLI" }, keeps_tier = true })
  -- A session reads its policy only once. This uses os.remove because no command can run after an abort.
  os.remove(dir .. "/crux.toml")
  os.remove(dir)
  return started and state or error(state, 0)
end

return gemini
