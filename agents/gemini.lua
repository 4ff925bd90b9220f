-- Gemini CLI.

local builtin = require("praxis.builtin")

---@type praxis.Connector
local connector = { name = "Gemini CLI", short_name = "gemini" }

---@return praxis.Fingerprint
function connector.fingerprint()
  return builtin.fingerprint({ name = "gemini", env = { GEMINI_CLI_NO_RELAUNCH = "true" } })
end

return connector
