-- Any chat page, by the `browser` section in the team file.

local page = require("praxis.builtin.page")

---@type praxis.Connector
local connector = { name = "Browser agent", short_name = "browser", session_transact = page.transact, session_close = page.close }

--- Which browser is needed, if any, is in the team file, which a fingerprint does not see.
---@return praxis.Fingerprint
function connector.fingerprint()
  return { available = true }
end

---@param ctx praxis.Context
---@return table
function connector.create_session(ctx)
  local described = page.describe(ctx, {})
  if not (described.input and described.message and (described.url or described.port)) then
    error("plugin browser needs `browser:` in the team file, with its url and the selectors input and message", 0)
  end
  return page.open(ctx, described)
end

return connector
