-- Claude Code.

local builtin = require("praxis.builtin")

---@type praxis.Connector
local connector = { name = "Claude Code", short_name = "claudecode" }

---@return praxis.Fingerprint
function connector.fingerprint()
  return builtin.fingerprint({
    name = "claude",
    mark = "claude",
    home_dirs = { "${HOME}/.local/bin", "${HOME}/.claude/local" },
    env = { DISABLE_AUTOUPDATER = "1", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = "1" },
  })
end

return connector
