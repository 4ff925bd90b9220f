-- Starts `opencode acp` with a config that enforces the permission tier.

local builtin = require("praxis.builtin")
local helpers = require("praxis.helpers")
local session = require("praxis.builtin.session")

local section = builtin.section
local opencode = {}

-- The config in this variable overrides OpenCode's config files.
local VARIABLE = "OPENCODE_CONFIG_CONTENT"
-- Matches every MCP tool, whose names are SERVER_TOOL. It also matches external_directory and doom_loop.
local MCP_TOOLS = "*_*"
-- Commands into which models pipe an allowed one. The ? wildcards fit a count, but are too short for a path.
local FILTERS = {
  "head", "head -?", "head -??", "head -???", "head -n ?", "head -n ??", "head -n ???",
  "tail", "tail -?", "tail -??", "tail -???", "tail -n ?", "tail -n ??", "tail -n ???",
  "wc -l",
}

---@return string
function opencode.config_dir()
  return builtin.user_dir("XDG_CONFIG_HOME", ".config") .. "/opencode"
end

-- In OpenCode's permissions the last matching rule wins, so the order of keys matters. object[ORDER] lists an
-- object's original keys, sorted, followed by those that `set` added.
local ORDER = {}

---@param object table
---@param key string
---@param value any
local function set(object, key, value)
  object[ORDER] = object[ORDER] or builtin.keys(object)
  if object[key] == nil then
    table.insert(object[ORDER], key)
  end
  object[key] = value
end

---@param object table
---@param key string
---@return table
local function child(object, key)
  set(object, key, section(object, key))
  return object[key]
end

---@param value any
---@return string
local function encode(value)
  if type(value) ~= "table" or #value > 0 or next(value) == nil then
    return praxis.json_encode(value)
  end
  local members = {}
  for i, key in ipairs(value[ORDER] or builtin.keys(value)) do
    members[i] = praxis.json_encode(key) .. ":" .. encode(value[key])
  end
  return "{" .. table.concat(members, ",") .. "}"
end

--- Adds a rule. The key "bash *" matches the same as "bash", but as a new key it comes after all the user's
--- rules, and so wins.
---@param rules table
---@param name string
---@param action string
---@param pattern string?
local function add(rules, name, action, pattern)
  set(child(rules, name .. " *"), pattern or "*", action)
end

--- Repeats a config's denials, which the tier's rules would otherwise turn into questions.
---@param rules table
---@param config table
local function keep_denials(rules, config)
  local function deny(name, pattern)
    if rules[name .. " *"] or rules[MCP_TOOLS .. " *"] and name:find("_") then
      add(rules, name, "deny", pattern)
    end
  end
  for name, enabled in pairs(section(config, "tools")) do
    if enabled == false and type(name) == "string" then
      deny(name)
    end
  end
  for _, name in ipairs(builtin.keys(section(config, "permission"))) do
    local given = config.permission[name]
    for pattern, action in pairs(type(given) == "table" and given or { ["*"] = given }) do
      if action == "deny" then
        deny(name, pattern)
      end
    end
  end
end

--- Reads the user's and the project's config files, from the lowest precedence to the highest.
---@param project string
---@return table[]
function opencode.filed_configs(project)
  local global = opencode.config_dir()
  local dirs = { builtin.home() .. "/.opencode", builtin.env("OPENCODE_CONFIG_DIR") }
  for _, dir in ipairs(builtin.upward(project)) do
    dirs = builtin.concat({ dir, dir .. "/.opencode" }, dirs)
    if praxis.path_exists(dir .. "/.git") then
      break
    end
  end
  local configs = { builtin.read_json(global .. "/config.json") }
  for _, dir in ipairs(builtin.concat({ global }, dirs)) do
    configs[#configs + 1] = builtin.read_json(dir .. "/opencode.json")
    configs[#configs + 1] = builtin.read_json(dir .. "/opencode.jsonc")
    if dir == global and builtin.env("OPENCODE_CONFIG") then
      configs[#configs + 1] = builtin.read_json(builtin.inside(project, builtin.env("OPENCODE_CONFIG") or ""))
    end
  end
  return configs
end

--- Adds the tier's rules for one of OpenCode's agents, or the global rules if `agent` is nil.
---@param rules table
---@param ctx praxis.Context
---@param configs table[] the user's
---@param agent string?
local function add_tier(rules, ctx, configs, agent)
  -- Over ACP, OpenCode does not forward a subagent's permission request, and waits forever for the answer.
  local is_subagent = agent == "general" or agent == "explore"
  local can_ask = agent and not is_subagent
  local limited_action = can_ask and ctx.permission ~= "readonly" and "ask" or "deny"
  local limited = session.by_tier(ctx, {
    readonly = { "bash", "edit", "webfetch", "websearch", MCP_TOOLS },
    standard = { "bash", "webfetch", "websearch", MCP_TOOLS },
    elevated = { "webfetch", "websearch", MCP_TOOLS },
    autonomous = {}, -- crux approves every request
  })
  for _, name in ipairs(limited) do
    add(rules, name, limited_action)
  end
  add(rules, "question", "deny") -- ACP has no way to answer one
  for _, command in ipairs(ctx.allow or {}) do
    add(rules, "bash", "allow", command .. " *")
  end
  for _, filter in ipairs(#(ctx.allow or {}) > 0 and FILTERS or {}) do
    add(rules, "bash", "allow", filter)
  end
  -- By default, OpenCode asks about these.
  if ctx.yolo_mode and not can_ask then
    add(rules, "external_directory", "allow")
    add(rules, "doom_loop", "allow")
  end
  if is_subagent or ctx.permission == "readonly" then
    add(rules, "read", "deny", "*.env")
    add(rules, "read", "deny", "*.env.*")
    add(rules, "read", "allow", "*.env.example")
  end
  -- Any other subagent may have rules of its own.
  if not ctx.yolo_mode and can_ask then
    add(rules, "task", limited_action)
    add(rules, "task", "allow", "general")
    add(rules, "task", "allow", "explore")
  end
  for _, config in ipairs(configs) do
    keep_denials(rules, config)
    keep_denials(rules, section(config, "agent", agent or ""))
  end
  if ctx.mcp_server then
    add(rules, "crux_*", "allow")
    add(rules, "doom_loop", "allow", "crux_*") -- waiting a third time for the same reply is not a loop
  end
end

---@param ctx praxis.Context
---@return string JSON
local function launch_config(ctx)
  local text = builtin.env(VARIABLE) or "{}"
  local config = helpers.parse_json(text)
  if type(config) ~= "table" then
    error(VARIABLE .. " must hold a JSON object; fix or unset it", 0)
  end
  local configs = builtin.concat(opencode.filed_configs(ctx.working_dir), { helpers.parse_json(text) })
  local agents = { "build", "plan", "general", "explore" }
  for _, given in ipairs(configs) do
    agents[#agents + 1] = type(given.default_agent) == "string" and given.default_agent or nil
  end
  add_tier(child(config, "permission"), ctx, configs)
  -- An agent's own rules come after the general ones.
  for _, agent in ipairs(helpers.dedup(agents)) do
    add_tier(child(child(child(config, "agent"), agent), "permission"), ctx, configs, agent)
  end
  if ctx.model then
    if not ctx.model:find("/") then -- OpenCode would quietly take its default
      error("OpenCode needs the model " .. ctx.model .. " as PROVIDER/MODEL; `opencode models` lists them", 0)
    end
    set(config, "model", ctx.model)
  end
  if ctx.mcp_server and not builtin.get(config, "experimental", "mcp_timeout") then
    set(child(config, "experimental"), "mcp_timeout", session.TOOL_TIMEOUT * 1000)
  end
  return encode(config)
end

---@param ctx praxis.Context
---@return table
function opencode.create_session(ctx)
  local env = { [VARIABLE] = launch_config(ctx) }
  return session.start_acp(ctx, { args = builtin.concat({ "acp" }, ctx.args), env = env, keeps_tier = true })
end

return opencode
