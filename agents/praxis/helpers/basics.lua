-- Strings, lists and the user's home.

local M = {}

---@param s string?
---@param prefix string
---@return boolean
function M.starts_with(s, prefix)
  return (s or ""):sub(1, #prefix) == prefix
end

---@param s string?
---@param suffix string
---@return boolean
function M.ends_with(s, suffix)
  return suffix == "" or (s or ""):sub(-#suffix) == suffix
end

---Keeps the first of each value, in order.
---@generic T
---@param list T[]?
---@return T[]
function M.dedup(list)
  local seen = {}
  local unique = {}
  for _, item in ipairs(list or {}) do
    if not seen[item] then
      seen[item] = true
      unique[#unique + 1] = item
    end
  end
  return unique
end

---Adds the items of `more`, if it is a table, to `list`.
---@param list table
---@param more any
---@return table list
function M.append(list, more)
  for _, item in ipairs(type(more) == "table" and more or {}) do
    list[#list + 1] = item
  end
  return list
end

---The keys of a table that are strings, in order.
---@param map any
---@return string[]
function M.keys(map)
  local keys = {}
  for key in pairs(type(map) == "table" and map or {}) do
    if type(key) == "string" then
      keys[#keys + 1] = key
    end
  end
  table.sort(keys)
  return keys
end

---Fills in `~` and variables, with `home` in place of the user's if it is given.
---@param template string
---@param home string?
---@return string
function M.expand_path(template, home)
  if home and home ~= "" then
    template = template:gsub("^~/", "${HOME}/"):gsub("^~$", "${HOME}")
    template = template:gsub("%${(%u+)}", { HOME = home, USERPROFILE = home })
  end
  return praxis.expand_path(template)
end

---The path without its links, or nil if nothing is there.
---@param path string
---@return string?
function M.real_path(path)
  local info = praxis.file_info(path)
  return info and info.real_path
end

---@param name string a folder, relative to a home
---@return string[] homes
function M.user_homes_with_dir(name)
  return M.for_each_user_home_coalesce(function(home)
    return praxis.is_dir(praxis.path_join(home, name)) and { home } or nil
  end)
end

---Joins the lists that `fn` returns. A value that is no list counts as one
---item, and an error is a warning.
---@param fn fun(home: string): any
---@return table
function M.for_each_user_home_coalesce(fn)
  local all = {}
  for _, home in ipairs(praxis.user_homes()) do
    local ok, found = pcall(fn, home)
    if not ok then
      praxis.log_warn(tostring(found))
    elseif type(found) == "table" and (#found > 0 or next(found) == nil) then
      M.append(all, found)
    elseif found then
      all[#all + 1] = found
    end
  end
  return all
end

---Whether one of the variables is set and not empty.
---@param names string[]
---@return boolean
function M.has_any_env_var(names)
  for _, name in ipairs(names) do
    if (praxis.env_get(name) or "") ~= "" then
      return true
    end
  end
  return false
end

return M
