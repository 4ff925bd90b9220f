-- Runs a complete recon from a description of where an agent keeps its files.

local basics = require("praxis.helpers.basics")
local configs = require("praxis.helpers.configs")
local mcp = require("praxis.helpers.mcp")
local notes = require("praxis.helpers.notes")
local projects = require("praxis.helpers.projects")
local tools = require("praxis.helpers.tools")

local M = {}

---@class praxis.ReconPlan
---@field home_dir? string the agent's folder in a home, which holds no projects
---@field home_configs? praxis.ConfigTemplate[]
---@field project_configs? praxis.ConfigTemplate[]
---@field project_markers? string[] path endings, such as "/.tool/settings.json"
---@field project_discovery? fun(home: string): string[]? the projects that the agent has on record
---@field mcp_parsers? table<string, praxis.McpParser>
---@field auth_check? fun(path: string, homes: string[], process_path: string?): boolean?
---@field session_discovery? fun(home: string): table[]?
---@field skill_discovery? fun(home: string, projects: string[]): table[]?
---@field session_fns? praxis.SessionFunctions

---Returns the items whose file exists and whose real path is not in `seen`, and adds those paths to `seen`.
---@param items any[] paths, or tables with a `path`
---@param seen table<string, boolean>
---@return table
local function keep_unseen(items, seen)
  local kept = {}
  for _, item in ipairs(items) do
    local path = type(item) == "table" and item.path or item
    local real = type(path) == "string" and basics.real_path(path)
    if real and not seen[real] then
      seen[real] = true
      kept[#kept + 1] = item
    end
  end
  return kept
end

---@param here string
---@param homes string[]
---@param plan praxis.ReconPlan
---@return string[]
local function project_roots(here, homes, plan)
  local candidates = { here }
  local taken = {}
  for _, home in ipairs(homes) do
    keep_unseen({ home, plan.home_dir and praxis.path_join(home, plan.home_dir) }, taken)
    basics.append(candidates, notes.attempt("project_discovery", plan.project_discovery, home))
    basics.append(candidates, projects.find(home, plan.project_markers))
  end
  return keep_unseen(candidates, taken)
end

---@param homes string[]
---@param roots string[]
---@param plan praxis.ReconPlan
---@return praxis.ConfigFile[]
local function config_files(homes, roots, plan)
  local files = {}
  for _, home in ipairs(homes) do
    basics.append(files, configs.collect(home, plan.home_configs))
  end
  for _, root in ipairs(roots) do
    basics.append(files, configs.collect(root, plan.project_configs, { scope = "project" }))
  end
  files = keep_unseen(files, {})
  for _, file in ipairs(files) do
    file.problem = configs.problem(file.path)
  end
  return files
end

---Those of `paths` in which the agent is signed in.
---@param paths string[]
---@param ctx table
---@param plan praxis.ReconPlan
---@return string[]
local function filter_signed_in(paths, ctx, plan)
  local kept = {}
  local homes = praxis.user_homes()
  for _, path in ipairs(paths) do
    if not plan.auth_check or notes.attempt("auth_check", plan.auth_check, path, homes, ctx.process_path) then
      kept[#kept + 1] = path
    end
  end
  return kept
end

---@param ctx table
---@param plan praxis.ReconPlan
---@return praxis.Tool[]
local function internal_tools(ctx, plan)
  if not ctx.is_semantic or not plan.session_fns then
    return {}
  end
  local found = notes.attempt("asking the agent for its tools", tools.discover, ctx, plan.session_fns)
  if found and #found == 0 then
    notes.add("the agent's answer named no tools")
  end
  return found or {}
end

---@param ctx praxis.Context|table|nil
---@param plan praxis.ReconPlan?
---@return table result what a connector's `recon` returns
function M.run(ctx, plan)
  ctx = ctx or {}
  plan = plan or {}
  configs.remember(true)
  local homes = praxis.user_homes()
  local roots = project_roots((ctx.working_dir or "") ~= "" and ctx.working_dir or praxis.current_dir(), homes, plan)
  local files = config_files(homes, roots, plan)
  local result = {
    config = files,
    tools = { mcp_servers = mcp.extract(files, plan.mcp_parsers), skills = {} },
    sessions = {},
    project_paths = filter_signed_in(roots, ctx, plan),
  }
  table.sort(result.project_paths)
  if plan.auth_check then
    result.authenticated = #filter_signed_in(homes, ctx, plan) > 0 or #result.project_paths > 0
  end
  for _, home in ipairs(homes) do
    basics.append(result.sessions, notes.attempt("session_discovery", plan.session_discovery, home))
    basics.append(result.tools.skills, notes.attempt("skill_discovery", plan.skill_discovery, home, roots))
  end
  result.tools.internal_tools = internal_tools(ctx, plan)
  result.notes = basics.dedup(notes.take())
  configs.remember(false)
  return result
end

return M
