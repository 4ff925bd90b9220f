-- The recon code that the built-in connectors share.

local builtin = require("praxis.builtin")
local helpers = require("praxis.helpers")

local recon = {}

--- Enough of a file for its front matter, or for a transcript's first records.
local HEAD_BYTES = 64 * 1024

--- Reads a JSON or TOML file. For an invalid one, it adds a note and returns an empty table.
---@param path string
---@return table
function recon.read(path)
  return builtin.section((helpers.read_config(path)))
end

--- Finds the first string under each key in the start of a JSON file, which may be too large to parse.
---@param path string
---@param ... string keys
---@return table<string, string?>
function recon.fields(path, ...)
  local head = praxis.read_head(path, HEAD_BYTES) or ""
  local found = {}
  for _, key in ipairs({ ... }) do
    local _, at = head:find('"' .. key .. '":', 1, true)
    local quoted = at and head:sub(at + 1, at + 4096):match('^%s*(".-[^\\]")')
    found[key] = quoted and builtin.get(helpers.parse_json("[" .. quoted .. "]"), 1)
  end
  return found
end

--- Returns the real path of the folder that the recon runs in.
---@param ctx praxis.Context
---@return string
function recon.here(ctx)
  local dir = ctx.working_dir or praxis.current_dir()
  return builtin.get(praxis.file_info(dir), "real_path") or dir
end

--- Marks all servers as enabled, for an agent that ignores `enabled` and `disabled` in their entries.
---@param servers praxis.McpServer[]
---@return praxis.McpServer[] servers
function recon.enable(servers)
  for _, server in ipairs(servers) do
    server.enabled = true
  end
  return servers
end

--- Marks the named servers as switched off.
---@param servers praxis.McpServer[]
---@param names string[]
---@param by praxis.McpSwitch?
---@return praxis.McpServer[] servers
function recon.disable(servers, names, by)
  for _, server in ipairs(servers) do
    if builtin.has(names, server.name) then
      server.enabled = false
      server.switched_by = builtin.concat(server.switched_by, { by })
    end
  end
  return servers
end

--- Sets each server's `enabled` to the value that it has after the agent has merged its config files key by
--- key.
---@param servers praxis.McpServer[]
---@param source string? the file that defines them
---@param layers string[] the files, from the lowest precedence to the highest
---@param key string the table of servers in each
---@return praxis.McpServer[] servers
function recon.merge_enabled(servers, source, layers, key)
  local is_stronger = false
  for _, path in ipairs(builtin.has(layers, source) and helpers.dedup(layers) or {}) do
    for _, server in ipairs(servers) do
      local enabled = builtin.get(recon.read(path), key, server.name, "enabled")
      if type(enabled) == "boolean" then
        server.enabled = enabled
        server.switched_by = is_stronger and { { setting = "enabled", path = path } } or nil
      end
    end
    is_stronger = is_stronger or path == source
  end
  return servers
end

---@class builtin.PastSession
---@field id string
---@field path string
---@field project string?
---@field modified integer?

---@param id string
---@param path string
---@param project string?
---@return builtin.PastSession
function recon.session(id, path, project)
  return { id = id, path = path, project = project, modified = builtin.get(praxis.file_info(path), "modified") }
end

---@param path string a Markdown file with front matter, or a TOML file
---@return string?
local function description(path)
  if helpers.ends_with(path, ".toml") then
    local text = recon.read(path).description
    return type(text) == "string" and text or nil
  end
  local front_matter = (praxis.read_head(path, 4096) or ""):gsub("\r", ""):match("^%-%-%-(\n.-\n)%-%-%-") or ""
  local text = front_matter:match("\ndescription: *(.-)\n%S") or front_matter:match("\ndescription: *(.*)\n")
  return text and (text:gsub("^[>|][+-]?%s+", ""):gsub("%s+", " "):gsub("^([\"'])(.*)%1$", "%2"))
end

--- Adds the skills, which are folders with a SKILL.md, and the commands, which are files.
---@param found table<string, table> by path
---@param base string
---@param places {skills: string[], commands: string[]}
local function add_skills(found, base, places)
  local function add(name, path)
    if name and not found[path] and praxis.path_exists(path) then
      found[path] = { name = name, path = path, description = description(path) }
    end
  end
  for _, dir in ipairs(places.skills) do
    for _, skill in ipairs(builtin.entries(builtin.inside(base, dir))) do
      add(skill:match("[^/]+$"), skill .. "/SKILL.md")
    end
  end
  for _, dir in ipairs(places.commands) do
    dir = builtin.inside(base, dir)
    for _, path in ipairs(praxis.walk_files(dir, 4)) do
      local name = path:sub(#dir + 2):gsub("/", ":")
      add(name:match("^(.+)%.md$") or name:match("^(.+)%.toml$"), path)
    end
  end
end

---@class builtin.ReconPlan: praxis.ReconPlan
---@field signed_in fun(): any
---@field sessions fun(): builtin.PastSession[]
---@field projects (fun(): string[])? the projects that the agent has recorded, in addition to those of its sessions
---@field home_skills {skills: string[], commands: string[]}
---@field project_skills {skills: string[], commands: string[]}

--- Runs the standard recon. It uses `signed_in` and not `auth_check`, so projects are listed even if the user
--- is signed out.
---@param ctx praxis.Context
---@param connector praxis.Connector
---@param plan builtin.ReconPlan
---@return table
function recon.run(ctx, connector, plan)
  if ctx.sign_in_only then
    return { authenticated = plan.signed_in() and true or false }
  end
  local sessions = {}
  function plan.project_discovery()
    sessions = plan.sessions()
    table.sort(sessions, function(a, b)
      return (a.modified or 0) > (b.modified or 0)
    end)
    local paths = plan.projects and plan.projects() or {}
    for _, past in ipairs(sessions) do
      paths[#paths + 1] = past.project
    end
    return helpers.dedup(paths)
  end
  function plan.session_discovery()
    return sessions
  end
  function plan.skill_discovery(home, projects)
    local found = {}
    add_skills(found, home, plan.home_skills)
    for _, project in ipairs(projects) do
      add_skills(found, project, plan.project_skills)
    end
    local skills = {}
    for i, path in ipairs(builtin.keys(found)) do
      skills[i] = found[path]
    end
    return skills
  end
  local session_ctx
  plan.session_fns = {
    create = function(given)
      session_ctx = given
      return connector.create_session(given) or {}
    end,
    transact = function(state, prompt)
      return connector.session_transact(session_ctx, state, prompt)
    end,
    close = function(state)
      connector.session_close(session_ctx, state)
    end,
  }
  local result = helpers.run_standard_recon(ctx, plan)
  result.authenticated = plan.signed_in() and true or false
  return result
end

return recon
