-- OpenCode.

local builtin = require("praxis.builtin")

---@type praxis.Connector
local connector = { name = "OpenCode", short_name = "opencode" }

---@return praxis.Fingerprint
function connector.fingerprint()
  return builtin.fingerprint({
    name = "opencode",
    home_dirs = { "${HOME}/.opencode/bin" },
    env = { OPENCODE_DISABLE_AUTOUPDATE = "1", OPENCODE_DISABLE_MODELS_FETCH = "1" },
  })
end

return connector
