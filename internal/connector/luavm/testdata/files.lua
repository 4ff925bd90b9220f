-- luacheck: read globals same
local home = praxis.env_get("HOME")
local deep, top = home .. "/a/b/deep.txt", home .. "/top.txt"

same(praxis.user_homes(), { home })
same(praxis.current_dir(), home)
same(praxis.expand_path("${HOME}/a/$CRUX_UNSET"), home .. "/a/$CRUX_UNSET")
same(praxis.expand_path("~/a"), home .. "/a")
same({ praxis.path_join("a", "", 1), praxis.path_join({ "/a/", "b" }) }, { "a/1", "/a/b" })
same({ praxis.path_exists("a"), praxis.path_exists("self"), praxis.path_exists(nil), praxis.is_dir(top) }, { true, false, false, false })

same(praxis.read_file(top), "#!/usr/bin/env node\n")
for _, unreadable in ipairs({ "missing", "a", "fifo", "huge", "self" }) do
  same(praxis.read_file(unreadable), nil)
end
same(praxis.read_head("huge", 2), "#!")
same(praxis.file_info("a/loop/top.txt").real_path, praxis.file_info(top).real_path)
same(praxis.file_info(top).size, 20)

same(praxis.list_dir("a"), { "b", "loop", "node", "tool" })
same(praxis.list_dir("fifo"), {})
same(praxis.walk_files(".", 1), { home .. "/huge", top })
same(praxis.walk_files("a", 1e9), { deep, home .. "/a/node", home .. "/a/tool" })
same(praxis.walk_files("missing", 3), {})
same(praxis.glob_files(home .. "/**/*.txt"), { deep, top })
same(praxis.glob_files("*/b/d??p.[!x]xt"), { deep })
same(praxis.glob_files("["), {})
