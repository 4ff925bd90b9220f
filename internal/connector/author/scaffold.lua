-- A connector for crux. As it stands its agent is `cat`, which answers with the
-- prompt. Put your agent's program and arguments below, and try each change with
-- `crux connectors test SHORT_NAME`.

local helpers = require("praxis.helpers")

local PROGRAM = "cat"
local ARGS = {}

---@type praxis.Connector
local connector = { name = "SHORT_NAME", short_name = "SHORT_NAME" }

--- Finds the program. It has five seconds.
---@return praxis.Fingerprint
function connector.fingerprint()
  local path, version = helpers.find_executable({
    name = PROGRAM,
    global_dirs = { default = { "/usr/local/bin", "/usr/bin", "/bin" } },
    home_dirs = { default = { "${HOME}/.local/bin" } },
    glob_paths = { default = { "${HOME}/.nvm/versions/node/*/bin/" .. PROGRAM } },
    verify = function(candidate)
      local run = praxis.command_run({ program = candidate, args = { "--version" } })
      -- Return false for another program of the same name.
      return true, run.stdout:match("%d+%.[%d.]*%d")
    end,
  })
  return { available = path ~= nil, process_path = path, version = version }
end

--- Says what the agent is set up with. Optional.
---@param ctx praxis.Context
function connector.recon(ctx)
  return helpers.run_standard_recon(ctx, {
    home_dir = ".SHORT_NAME",
    home_configs = { { path = ".SHORT_NAME/settings.json", type = "global_settings", mcp = true } },
    mcp_parsers = { default = helpers.parse_mcp_from_json },
  })
end

--- Returns the state that each turn gets. By its handle, crux can abort a command.
---@return table
function connector.create_session()
  return { handle = praxis.uuid_v4() }
end

---@param ctx praxis.Context
---@param state table
---@param prompt string
---@return praxis.Turn
function connector.session_transact(ctx, state, prompt)
  local spec = { program = ctx.process_path, args = ARGS, cwd = ctx.working_dir, stdin = prompt }
  local run = praxis.command_run_handle(spec, state.handle)
  if not run.success then
    error(PROGRAM .. " failed: " .. run.stderr)
  end
  return { response = run.stdout, state = state }
end

--- crux ends whatever the session started, so there is often nothing to do here.
function connector.session_close() end

return connector
