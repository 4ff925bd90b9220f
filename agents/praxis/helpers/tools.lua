-- Asking an agent which tools it has.

local basics = require("praxis.helpers.basics")
local parse = require("praxis.helpers.parse")

local M = {}

local QUESTION = "Which tools do you have? Do not call any of them. Answer with JSON alone, in this form: "
  .. '{"tools": [{"name": "...", "description": "one short sentence"}]}'

---@class praxis.Tool
---@field name string
---@field description? string

---@class praxis.SessionFunctions
---@field create fun(ctx: table): table
---@field transact fun(state: table, prompt: string): {response: string, state: table?}
---@field close? fun(state: table)

---@param list table
---@return praxis.Tool[]
local function from_json(list)
  local tools = {}
  for _, item in ipairs(basics.append({}, list.tools or list)) do
    local entry = type(item) == "table" and item or { name = item }
    local name = entry.name or entry.toolName
    if type(name) == "string" then
      tools[#tools + 1] = { name = name, description = entry.description or entry.toolDescription }
    end
  end
  return tools
end

---Reads lines such as "- **Bash**: runs a command", "2. Read" and "Edit: changes a file".
---@param answer string
---@return praxis.Tool[]
local function from_lines(answer)
  local tools = {}
  for line in answer:gmatch("[^\r\n]+") do
    local item = line:match("^%s*[-*+]%s+(.+)") or line:match("^%s*%d+[.)]%s+(.+)")
    local name, rest = (item or line):gsub("[*`]", ""):match("^%s*(%a[%w_.-]*)%s*(.-)%s*$")
    local description = rest and (rest:match("^[:-]%s+(.+)") or rest:match("^—%s*(.+)") or rest:match("^–%s*(.+)"))
    if description or item and rest == "" then
      tools[#tools + 1] = { name = name, description = description }
    end
  end
  return tools
end

---Models wrap JSON in prose or a code fence, or answer with a list instead.
---@param answer string
---@return praxis.Tool[]
local function tools_in(answer)
  for _, brackets in ipairs({ "%b{}", "%b[]" }) do
    for candidate in answer:gmatch(brackets) do
      local tools = from_json(parse.json(candidate) or {})
      if #tools > 0 then
        return tools
      end
    end
  end
  return from_lines(answer)
end

---Opens a session, asks the agent for its tools, and closes it. This spends
---tokens: call it only when `ctx.is_semantic` is true.
---@param ctx {process_path: string?, working_dir: string?, is_semantic: boolean?}
---@param session praxis.SessionFunctions
---@return praxis.Tool[]
function M.discover(ctx, session)
  if ctx.is_semantic == false then
    return {}
  end
  local session_ctx = { args = {}, command = {} }
  for key, value in pairs(ctx) do
    session_ctx[key] = value
  end
  session_ctx.yolo_mode = false
  session_ctx.interactive = false
  local state = session.create(session_ctx)
  local ok, turn = pcall(session.transact, state, QUESTION)
  local answered = ok and type(turn) == "table"
  if session.close then
    pcall(session.close, answered and turn.state or state)
  end
  if not ok then
    error(turn, 0)
  end
  return tools_in(tostring(answered and turn.response or ""))
end

return M
