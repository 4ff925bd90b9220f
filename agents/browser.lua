-- The connector for any chat page. The team file's `browser` section describes the page.

local page = require("praxis.builtin.page")

---@type praxis.Connector
local connector = { name = "Browser agent", short_name = "browser", session_transact = page.transact, session_close = page.close }

--- Always available, because a fingerprint cannot see the team file, which says whether a browser must be
--- installed.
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
