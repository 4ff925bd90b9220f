-- luacheck: read globals same
---@param command string
---@param spec? table
---@return praxis.CommandResult
local function shell(command, spec)
  spec = spec or {}
  spec.program, spec.args = "sh", { "-c", command }
  return praxis.command_run_handle(spec, "handle")
end

same(shell("cat; echo $N ${PWD##*/}; printf oops >&2; exit 3", { stdin = "in ", cwd = "a", env = { N = 1 } }),
  { success = false, status = 3, stdout = "in 1 a\n", stderr = "oops" })
same(shell("cat", { cwd = "", env = {} }), { success = true, status = 0, stdout = "", stderr = "" })
same(shell("true", { stdin = ("x"):rep(2 ^ 20) }).success, true)
same(praxis.command_run({ program = "printf", args = { "%s|", "$HOME; *", 2 } }).stdout, "$HOME; *|2|")
same(praxis.command_run({ program = praxis.expand_path("~/a/tool") }).stdout, "beside")
same(praxis.find_executables("no-such-program"), {})
same(praxis.find_executables("sh")[1]:sub(-3), "/sh")

same(praxis.command_run({ program = "no-such-program" }),
  { success = false, status = -1, stdout = "", stderr = "no-such-program is not on PATH" })
same(praxis.command_run({ program = "./missing" }).success, false)
same(praxis.command_run({}).stderr, "no program is named")
same(shell("true", { cwd = "/no/such" }).stderr, 'cwd "/no/such" is not a folder')
same(shell("kill -9 $$").stderr, "signal: killed")
same(shell("sleep 600", { timeout_secs = "0.01" }).stderr, "timed out after 0.01 s")
same(shell("cat /dev/zero 2>/dev/null").stderr, "stopped after 1 MiB of output")
same(#shell("head -c 100000 /dev/zero >&2").stderr, 100)
same(os.execute("exit 4"), 4)

local lines = {}
shell([[printf 'a\r\n\nb']], { on_line = function(line) lines[#lines + 1] = line end })
same(lines, { "a", "", "b" })
same({ pcall(shell, "echo; sleep 600", { on_line = function() error("mine", 0) end }) }, { false, "mine" })
same(praxis.command_abort_handle("handle"), false)
same(shell("echo; sleep 600", { on_line = function() same(praxis.command_abort_handle("handle"), true) end }).stderr, "aborted")
