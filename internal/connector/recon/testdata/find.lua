local function search(wanted)
  local tried = {}
  local path, version = helpers.find_executable({
    name = "tool",
    global_dirs = { default = { "/nowhere" }, [praxis.os_name()] = { home .. "/global", home .. "/folder" } },
    home_dirs = { default = { "${HOME}/linked", "${HOME}/own", "${HOME}/missing" }, windows = { "C:" } },
    glob_paths = { default = { "${HOME}/nvm/*/bin/tool" } },
    verify = function(candidate)
      tried[#tried + 1] = candidate:sub(#home + 2, -6)
      return tried[#tried] == wanted, "1.0"
    end,
  })
  return { path = path, version = version, tried = table.concat(tried, " ") }
end

same(search("bin"), { path = home .. "/bin/tool", version = "1.0", tried = "bin" })
same(search("own").tried, "bin global own")
same(search("none"), { tried = "bin global own nvm/v22.10.0/bin nvm/v22.9.0/bin nvm/v9.11.2/bin" })
same(helpers.find_executable({ name = "tool" }), home .. "/bin/tool")

-- The link in own/ has no node beside it, and must not hide the original.
same({
  helpers.find_executable({
    name = "script",
    home_dirs = { default = { "${HOME}/own" } },
    glob_paths = { default = { "${HOME}/nvm/*/bin/script" } },
    verify = function(candidate)
      local run = praxis.command_run({ program = candidate })
      return run.success, run.stdout
    end,
  }),
}, { home .. "/nvm/v22.10.0/bin/script", "1.2.3\n" })
