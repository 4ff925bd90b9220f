-- Cursor Agent.

local builtin = require("praxis.builtin")

---@type praxis.Connector
local connector = { name = "Cursor Agent", short_name = "cursor" }

---@return praxis.Fingerprint
function connector.fingerprint()
  return builtin.fingerprint({ name = "cursor-agent" })
end

return connector
