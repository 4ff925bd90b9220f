-- Runs a turn of `claude -p`: builds its flags and reads its stream of events.

local builtin = require("praxis.builtin")
local helpers = require("praxis.helpers")
local session = require("praxis.builtin.session")
local setup = require("praxis.builtin.claude_setup")

local section = builtin.section

---@class builtin.Claude: builtin.CommandAgent
local claude = { lost = "No conversation found" }

-- The variables that crux inherits if a Claude Code session starts it. An agent that saw them would take itself
-- for a child of that session.
local INHERITED = {
  "AI_AGENT", "CLAUDECODE", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT",
  "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS", "CLAUDE_CODE_SESSION_ATTENDED",
  "CLAUDE_CODE_SESSION_ID", "CLAUDE_EFFORT", "CLAUDE_PID",
}

---@param ctx praxis.Context
---@return builtin.ClaudeSetup
local function read_setup(ctx)
  local given = session.given(ctx, "--settings")
  local settings = given and section(helpers.parse_json(given) or builtin.read_json(builtin.inside(ctx.working_dir, given)))
  return setup.read(ctx.working_dir, settings)
end

---@param ctx praxis.Context
---@param found builtin.ClaudeSetup
---@return boolean
local function loses_autonomy(ctx, found)
  return session.tier(ctx) == "autonomous" and setup.value(found.all, "permissions", "disableBypassPermissionsMode") == "disable"
end

--- Returns a warning for each feature that Claude Code's settings take away from the session.
function claude.losses(ctx)
  local found = read_setup(ctx)
  local losses = {}
  local banned_by = ctx.mcp_server and setup.server_ban(found, ctx.mcp_server)
  if banned_by and not setup.server_is_managed() then
    losses[#losses + 1] = "(" .. banned_by .. ") keep crux from adding its tools"
  end
  if loses_autonomy(ctx, found) then
    losses[#losses + 1] = "(disableBypassPermissionsMode) forbid permission autonomous, so the agent is elevated"
  end
  if setup.policy_sets(found, "allowManagedPermissionRulesOnly") then
    losses[#losses + 1] = "(allowManagedPermissionRulesOnly) void the rules by which crux allows commands and its own tools"
  end
  if session.tier(ctx) == "readonly" and setup.shell_is_risky(found) then
    losses[#losses + 1] = "could let a command run unasked, so this readonly agent gets no shell"
  end
  for i, loss in ipairs(losses) do
    losses[i] = "Claude Code's settings " .. loss
  end
  return losses
end

--- Returns the flags for the permission tier. A list of tools is attached with "=", because the flag would
--- otherwise consume the user's arguments too.
---@param ctx praxis.Context
---@param found builtin.ClaudeSetup
---@return string[]
local function tier_flags(ctx, found)
  local elevated = { "--permission-mode", "acceptEdits", "--allowedTools=Bash" }
  local flags = session.by_tier(ctx, {
    readonly = { "--permission-mode", "dontAsk", "--disallowedTools=Edit,Write,NotebookEdit,EnterWorktree" },
    standard = { "--permission-mode", "acceptEdits" },
    elevated = elevated,
    autonomous = loses_autonomy(ctx, found) and elevated or { "--add-dir", "/", "--dangerously-skip-permissions" },
  })
  if session.tier(ctx) == "readonly" and setup.shell_is_risky(found) then
    flags[#flags + 1] = "--disallowedTools=Bash,Monitor"
  end
  for _, command in ipairs(ctx.allow or {}) do
    if command:find("[()]") then
      error("Claude Code's flag cannot allow `" .. command .. "`; put it in a script, and allow that", 0)
    end
    flags[#flags + 1] = "--allowedTools=Bash(" .. command:gsub("\\", "\\\\") .. ":*)"
  end
  return flags
end

---@param server table ctx.mcp_server
---@param found builtin.ClaudeSetup
---@return string[]
local function server_flags(server, found)
  local allow = "--allowedTools=mcp__crux"
  if setup.server_ban(found, server) then
    return { allow } -- the organisation or the user may have added the server
  end
  local env = {}
  for _, name in ipairs(server.env_names) do
    env[name] = "${" .. name .. "}" -- Claude Code expands it
  end
  local crux = {
    command = server.command,
    args = server.args,
    env = next(env) and env,
    alwaysLoad = true, -- otherwise the model must search for each tool
    timeout = session.TOOL_TIMEOUT * 1000,
  }
  return { "--mcp-config=" .. praxis.json_encode({ mcpServers = { crux = crux } }), allow }
end

function claude.launch(ctx, resume)
  local found = read_setup(ctx)
  local args = builtin.concat(
    { "-p", "--input-format", "stream-json", "--output-format", "stream-json" },
    { "--verbose", "--include-partial-messages" },
    -- Use a new id each time, because a failed first turn may have used up the previous one.
    resume and { "--resume", resume } or { "--session-id", praxis.uuid_v4() },
    tier_flags(ctx, found),
    ctx.mcp_server and server_flags(ctx.mcp_server, found),
    session.model_flag(ctx),
    ctx.args
  )
  return { args = args, cleared = INHERITED }
end

function claude.input(prompt)
  -- client_composed stops Claude Code from running a /command or attaching an @path. It also drops the turn's
  -- reminders, so it is set only where needed.
  local is_literal = (prompt:find("@", 1, true) or prompt:find("^[%s\128-\255]*[/!]")) and true
  local message = { role = "user", content = prompt }
  return praxis.json_encode({ type = "user", message = message, client_composed = is_literal }) .. "\n"
end

---@param input any a tool call's input
---@return any
local function tool_subject(input)
  input = section(input)
  return input.command or input.file_path or input.url or input.pattern or input.query or input.description
end

--- Handles the end of a message. At the token limit, Claude Code has the model continue in a new message, and
--- its result holds only the last one. So the text of the cut messages is kept as the start of the reply.
---@param turn table
---@param reason any
local function stop_message(turn, reason)
  if reason == "max_tokens" then
    turn.start = (turn.start or "") .. (turn.message or "")
  elseif reason == "tool_use" then
    turn.start = nil
  end
  turn.message = nil
end

---@type table<string, fun(turn: table, event: table)>
local readers = {}

function readers.system(turn, event)
  if event.subtype == "init" then
    -- init comes again when background work reports back. Only the last answer is the reply.
    turn.id = event.session_id
    turn.reply = nil
    turn.cut = nil
    turn.start = nil
  elseif tostring(builtin.get(event, "prompt_submit_outcome", "kind")):find("_by_hook$") then
    -- The result event that follows reports this as a success.
    turn.fault = "a UserPromptSubmit hook blocked the message: " .. (event.prompt_submit_outcome.reason or "it gave no reason")
  elseif event.subtype == "api_retry" then
    praxis.stream("warning", ("Claude Code tries again after an error (%s)"):format(tostring(event.error)))
  end
end

function readers.stream_event(turn, event)
  local delta = section(event, "event", "delta")
  if delta.type == "text_delta" then
    turn.streamed = true
    praxis.stream("text", delta.text)
  elseif delta.type == "thinking_delta" then
    praxis.stream("thought", delta.thinking)
  elseif delta.stop_reason then
    stop_message(turn, delta.stop_reason)
  end
end

function readers.assistant(turn, event)
  for _, block in ipairs(section(event, "message", "content")) do
    if block.type == "tool_use" then
      session.show_tool(block.id, block.name, tool_subject(block.input))
    elseif block.type == "text" and not event.error then
      turn.message = block.text
      if not turn.streamed then
        praxis.stream("text", block.text) -- after a broken stream, Claude Code fetches the answer in one piece
      end
    end
  end
  turn.streamed = false
  turn.error = event.error
  local reason = builtin.get(event, "message", "stop_reason")
  if reason and not event.error then
    stop_message(turn, reason)
  end
end

function readers.user(_, event)
  for _, block in ipairs(section(event, "message", "content")) do
    if builtin.get(block, "type") == "tool_result" then
      praxis.tool_ended(tostring(block.tool_use_id), not block.is_error)
    end
  end
end

function readers.result(turn, event)
  for _, denial in ipairs(section(event, "permission_denials")) do
    local what = tostring(denial.tool_name) .. " " .. tostring(tool_subject(denial.tool_input) or "")
    praxis.stream("warning", "refused, as the permission does not allow it: " .. what)
    praxis.tool_ended(tostring(denial.tool_use_id), false)
  end
  turn.torn = turn.torn and turn.start ~= nil
  if turn.error == "max_output_tokens" or not event.is_error and event.stop_reason == "max_tokens" then
    turn.reply = turn.start or not event.is_error and event.result or ""
    turn.cut = "max_tokens"
  elseif event.stop_reason == "refusal" then
    turn.fault = "the model refused to go on (refusal) " .. tostring(event.result or ""):sub(1, 400)
  elseif event.is_error or event.subtype ~= "success" then
    local errors = table.concat(section(event, "errors"), "\n")
    turn.failure = event.result ~= "" and event.result or errors ~= "" and errors or tostring(event.subtype)
  else
    turn.reply = (turn.start or "") .. (event.result or "")
  end
end

function claude.read(turn, event)
  -- A subagent's text is no part of the answer.
  if readers[event.type] and type(event.parent_tool_use_id) ~= "string" then
    readers[event.type](turn, event)
  end
end

return claude
