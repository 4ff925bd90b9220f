-- The connector for any ACP agent. It runs the `command` from the team file.

---@type praxis.Connector
local connector = { name = "ACP agent", short_name = "acp" }

---@return praxis.Fingerprint
function connector.fingerprint()
  return { available = true }
end

---@param ctx praxis.Context
---@return table
function connector.create_session(ctx)
  if not ctx.command or #ctx.command == 0 then
    error("plugin acp needs `command:` in the team file, such as [gemini, --acp]", 0)
  end
  local args = { unpack(ctx.command, 2) }
  for _, arg in ipairs(ctx.args) do
    args[#args + 1] = arg
  end
  local handle = praxis.acp_start({ program = ctx.command[1], args = args, cwd = ctx.working_dir })
  praxis.acp_create_session(handle, ctx.working_dir)
  return { acp_handle = handle }
end

---@param ctx praxis.Context
---@param state table
---@param prompt string
---@return praxis.Turn
function connector.session_transact(ctx, state, prompt)
  return { response = praxis.acp_prompt(state.acp_handle, prompt, ctx.yolo_mode, ctx.interactive), state = state }
end

---@param state table
function connector.session_close(_, state)
  praxis.acp_close(state.acp_handle)
end

return connector
