-- Codex CLI.

local builtin = require("praxis.builtin")

---@type praxis.Connector
local connector = { name = "Codex CLI", short_name = "codex" }

---@return praxis.Fingerprint
function connector.fingerprint()
  return builtin.fingerprint({ name = "codex", mark = "codex" })
end

return connector
