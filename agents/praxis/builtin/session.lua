-- The two ways in which a built-in connector talks to its agent: a command for
-- each turn, or ACP.

local builtin = require("praxis.builtin")
local helpers = require("praxis.helpers")

local session = {}

--- Longer than any of crux's tools takes, in seconds.
session.TOOL_TIMEOUT = 120

---@param ctx praxis.Context
---@return string
function session.tier(ctx)
  return ctx.yolo_mode and "autonomous" or ctx.permission ~= "" and ctx.permission or "standard"
end

--- Returns the entry of `tiers` for the session's permission tier.
---@generic T
---@param ctx praxis.Context
---@param tiers table<string, T>
---@return T
function session.by_tier(ctx, tiers)
  local tier = session.tier(ctx)
  return tiers[tier] or error("unknown permission " .. tier .. "; use readonly, standard, elevated or autonomous", 0)
end

--- Returns the value of the first of the flags that is in the user's arguments, or nil if there is none.
---@param ctx praxis.Context
---@param ... string
---@return string? value
function session.given(ctx, ...)
  for i, arg in ipairs(ctx.args) do
    for _, flag in ipairs({ ... }) do
      if arg == flag or helpers.starts_with(arg, flag .. "=") then
        return arg == flag and (ctx.args[i + 1] or "") or arg:sub(#flag + 2)
      end
    end
  end
end

--- Returns the model flag, unless the user's arguments have one: the agents reject a second.
---@param ctx praxis.Context
---@return string[]
function session.model_flag(ctx)
  return ctx.model and not session.given(ctx, "--model", "-m") and { "--model", ctx.model } or {}
end

---@class builtin.Launch
---@field args string[]
---@field env table<string, string>?
---@field cleared string[]? variables that the agent must not inherit
---@field keeps_tier boolean? as for acp_start

---@param ctx praxis.Context
---@param launch builtin.Launch
---@return table
local function command_spec(ctx, launch)
  local env = launch.env or {}
  for _, name in ipairs(launch.cleared or {}) do
    env[name] = builtin.env(name) and ""
  end
  return { program = ctx.process_path, args = launch.args, cwd = ctx.working_dir, env = env, keeps_tier = launch.keeps_tier }
end

---@class builtin.Turn
---@field id string? the conversation, once the agent has named it
---@field reply string? set once the turn has succeeded
---@field message string? the latest of several, which may become the reply
---@field cut string? why the reply is not whole, as for mark_cut
---@field failure string? an error from the model; its text decides whether crux retries
---@field fault string? any other error, after which the prompt is never sent again
---@field torn boolean? a line of output was corrupted since the last complete reply

---@class builtin.CommandAgent
---@field launch fun(ctx: praxis.Context, resume: string?): builtin.Launch
---@field input (fun(prompt: string): string)? encodes a prompt for its standard input
---@field read fun(turn: builtin.Turn, event: table) handles one event of its JSON output
---@field losses (fun(ctx: praxis.Context): string[])? warnings about features that the session lacks
---@field lost string part of its error for an unknown conversation

---@param agent builtin.CommandAgent
---@param ctx praxis.Context
---@param state table
---@param prompt string
---@return builtin.Turn
local function run_turn(agent, ctx, state, prompt)
  local turn = {}
  local spec = command_spec(ctx, agent.launch(ctx, state.session_id))
  spec.stdin = agent.input and agent.input(prompt) or prompt
  function spec.on_line(line)
    local events, noise = praxis.json_split(line)
    for _, event in ipairs(events) do
      agent.read(turn, builtin.section(helpers.parse_json(event)))
    end
    turn.torn = turn.torn or noise:find('"type":"', 1, true) ~= nil
    -- Store the id immediately, so that an aborted turn keeps its conversation.
    state.session_id = turn.id or state.session_id
  end
  local run = praxis.command_run_handle(spec, state.handle)
  if turn.failure or turn.fault then
    return turn
  elseif turn.torn then
    turn.fault = ctx.process_path .. " printed something that broke into a piece of the answer"
  elseif not turn.reply then
    local stderr = run.stderr:sub(-2000):gsub("%s+$", "")
    turn.fault = ("%s ended with status %s and no reply: %s"):format(ctx.process_path, tostring(run.status), stderr)
  end
  return turn
end

--- Adds session functions to a connector, which run its program once for each turn.
---@param connector praxis.Connector
---@param agent builtin.CommandAgent
function session.by_command(connector, agent)
  function connector.create_session(ctx)
    for _, loss in ipairs(agent.losses and agent.losses(ctx) or {}) do
      praxis.stream("warning", loss)
    end
    return { handle = praxis.uuid_v4(), session_id = ctx.session_id }
  end

  function connector.session_transact(ctx, state, prompt)
    local resumed = state.session_id
    local turn = run_turn(agent, ctx, state, prompt)
    if resumed and not turn.id and (turn.failure or turn.fault or ""):find(agent.lost, 1, true) then
      praxis.stream("warning", connector.name .. " no longer has conversation " .. resumed .. "; starting a new one")
      state.session_id = nil
      turn = run_turn(agent, ctx, state, prompt)
    end
    if turn.fault then
      praxis.fail(turn.fault)
    elseif turn.failure then
      error(turn.failure, 0)
    elseif turn.cut then
      praxis.mark_cut(turn.cut)
    end
    return { response = turn.reply, state = state }
  end

  function connector.session_close(_, state)
    praxis.command_abort_handle(state.handle)
  end
end

--- Shows a tool call on one line.
---@param id any
---@param name any
---@param subject any
function session.show_tool(id, name, subject)
  praxis.tool_began(tostring(id), tostring(name) .. (type(subject) == "string" and ": " .. subject or ""))
end

--- Starts an ACP agent, and returns the session's state.
---@param ctx praxis.Context
---@param launch builtin.Launch
---@return table
function session.start_acp(ctx, launch)
  local handle = praxis.acp_start(command_spec(ctx, launch))
  return { acp_handle = handle, session_id = praxis.acp_create_session(handle, ctx.working_dir) }
end

---@param ctx praxis.Context
---@param state table
---@param prompt string
---@return praxis.Turn
function session.acp_transact(ctx, state, prompt)
  -- The agents look for a command after trimming any of Unicode's spaces.
  if prompt:find("^[%s\128-\255]*[/$!]") then
    prompt = "[crux] What follows is a message, not a command:\n" .. prompt
  end
  return { response = praxis.acp_prompt(state.acp_handle, prompt, ctx.yolo_mode, ctx.interactive), state = state }
end

---@param state table
function session.acp_close(_, state)
  praxis.acp_close(state.acp_handle)
end

return session
