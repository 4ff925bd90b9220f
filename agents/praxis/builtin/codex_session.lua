-- Runs a turn of `codex exec`: builds its flags and reads its stream of events.

local builtin = require("praxis.builtin")
local session = require("praxis.builtin.session")

---@class builtin.Codex: builtin.CommandAgent
local codex = { lost = "no rollout found" }

-- The variables that crux inherits if a Codex session starts it.
local INHERITED = {
  "CODEX_CI", "CODEX_PERMISSION_PROFILE", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_SESSION_ID",
  "CODEX_THREAD_ID",
}
local SANDBOX_FLAGS = { "--sandbox", "-s", "--dangerously-bypass-approvals-and-sandbox", "--yolo", "--approve-for-me" }

---@param ctx praxis.Context
---@return string[]
local function tier_flags(ctx)
  -- Codex refuses a second choice of sandbox.
  if session.given(ctx, unpack(SANDBOX_FLAGS)) then
    return {}
  end
  return builtin.concat({ "-c", 'approval_policy="never"' }, session.by_tier(ctx, {
    readonly = { "--sandbox", "read-only" },
    standard = { "--sandbox", "workspace-write" },
    elevated = { "--sandbox", "workspace-write", "-c", "sandbox_workspace_write.network_access=true" },
    autonomous = { "--sandbox", "danger-full-access" },
  }))
end

---@param server table ctx.mcp_server
---@return string[]
local function server_flags(server)
  -- Codex passes a server only the variables in env_vars. Without `required`, a turn may begin before the
  -- server is up. Without omit_tools_from, Codex defers the tools, which hides them until the model searches
  -- for them.
  local setting = 'mcp_servers.crux={command=%s, args=%s, env_vars=%s, tool_timeout_sec=%d, required=true, '
    .. 'default_tools_approval_mode="approve", omit_tools_from=["deferred"]}'
  local command = praxis.json_encode(server.command)
  local args = builtin.toml_list(server.args)
  return { "-c", setting:format(command, args, builtin.toml_list(server.env_names), session.TOOL_TIMEOUT) }
end

function codex.launch(ctx, resume)
  if not resume and #(ctx.allow or {}) > 0 and not ctx.yolo_mode then
    praxis.stream("warning", "allow has no effect on `codex exec`: it runs any command, but only in its sandbox")
  end
  local args = builtin.concat(
    { "exec", "--json" },
    not session.given(ctx, "--skip-git-repo-check") and { "--skip-git-repo-check" },
    tier_flags(ctx),
    ctx.mcp_server and server_flags(ctx.mcp_server),
    session.model_flag(ctx),
    ctx.args,
    resume and { "resume", resume },
    { "-" }
  )
  return { args = args, cleared = INHERITED }
end

---@param item table
local function show_start(item)
  if item.type == "command_execution" then
    session.show_tool(item.id, "shell", item.command)
  elseif item.type == "mcp_tool_call" then
    session.show_tool(item.id, item.server, item.tool)
  end
end

---@param turn table
---@param item table
local function show_end(turn, item)
  if item.type == "agent_message" then
    praxis.stream("text", (turn.message and "\n\n" or "") .. item.text)
    turn.message = item.text
    turn.torn = false
  elseif item.type == "reasoning" then
    praxis.stream("thought", item.text .. "\n")
  elseif item.type == "web_search" then
    session.show_tool(item.id, "search", item.query)
  elseif item.type == "error" then
    praxis.stream("warning", item.message) -- the turn continues
  end
  local completed = item.status == nil or item.status == "completed"
  show_start(item) -- a declined call had no item.started event
  praxis.tool_ended(tostring(item.id), completed)
  for _, change in ipairs(builtin.section(item, "changes")) do
    session.show_tool(item.id, change.kind, change.path)
    praxis.tool_ended(tostring(item.id), completed)
  end
end

---@param item table
local function show_plan(item)
  local steps = {}
  for i, step in ipairs(builtin.section(item, "items")) do
    steps[i] = (step.completed and "[x] " or "[ ] ") .. step.text
  end
  praxis.stream("plan", table.concat(steps, "\n"))
end

--- Handles a failed turn. Codex reports an incomplete answer as a broken stream, which crux treats as a cut
--- reply.
---@param turn table
---@param message string
local function read_failure(turn, message)
  local reason = message:match("Incomplete response returned, reason: ([%w_]+)")
  if not reason then
    turn.failure = message
    return
  end
  turn.reply = turn.message or ""
  turn.cut = reason == "max_output_tokens" and "max_tokens" or "the model left it incomplete (" .. reason .. ")"
end

function codex.read(turn, event)
  local item = builtin.section(event, "item")
  if event.type == "thread.started" then
    turn.id = event.thread_id
  elseif item.type == "todo_list" and event.type ~= "item.completed" then
    show_plan(item)
  elseif event.type == "item.started" then
    show_start(item)
  elseif event.type == "item.completed" then
    show_end(turn, item)
  elseif event.type == "error" and tostring(event.message):find("^Reconnecting") then
    praxis.stream("warning", event.message)
  elseif event.type == "turn.completed" and not turn.message and builtin.get(event, "usage", "input_tokens") == 0 then
    turn.fault = "the message never reached the model: a UserPromptSubmit hook of yours blocked it"
  elseif event.type == "turn.completed" then
    turn.reply = turn.message or ""
  elseif event.type == "turn.failed" then
    read_failure(turn, tostring(builtin.get(event, "error", "message") or "the turn failed"))
  end
end

return codex
