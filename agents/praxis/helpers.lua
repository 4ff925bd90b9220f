-- require("praxis.helpers"): what most connectors need. Each job has its own
-- module under praxis/helpers; scripts use them through this one.

local basics = require("praxis.helpers.basics")
local configs = require("praxis.helpers.configs")
local find = require("praxis.helpers.find")
local mcp = require("praxis.helpers.mcp")
local notes = require("praxis.helpers.notes")
local parse = require("praxis.helpers.parse")
local recon = require("praxis.helpers.recon")
local tools = require("praxis.helpers.tools")

---@class praxis.helpers
return {
  expand_path = basics.expand_path,
  starts_with = basics.starts_with,
  ends_with = basics.ends_with,
  dedup = basics.dedup,
  user_homes_with_dir = basics.user_homes_with_dir,
  for_each_user_home_coalesce = basics.for_each_user_home_coalesce,
  has_any_env_var = basics.has_any_env_var,

  parse_json = parse.json,
  parse_toml = parse.toml,

  find_executable = find.executable,

  collect_configs = configs.collect,
  read_config = configs.read,

  extract_mcp_servers = mcp.extract,
  mcp_servers_from = mcp.from_table,
  parse_mcp_from_json = mcp.from_json,
  parse_mcp_from_json_flexible = mcp.from_json_flexible,
  parse_mcp_from_toml = mcp.from_toml,

  run_standard_recon = recon.run,
  note = notes.add,
  discover_internal_tools = tools.discover,
}
