same(helpers.expand_path("${HOME}/a", "/100%"), "/100%/a")
same(helpers.expand_path("~/a"), home .. "/a")
same({ helpers.starts_with("a.b", "a."), helpers.starts_with("axb", "a."), helpers.starts_with(nil, "a") }, { true, false, false })
same({ helpers.ends_with("a.b", ".b"), helpers.ends_with("a", ""), helpers.ends_with("b", "ab") }, { true, true, false })
same(helpers.dedup({ "b", "a", "b" }), { "b", "a" })
same(helpers.user_homes_with_dir(".tool"), { home })
same(#helpers.user_homes_with_dir(".none"), 0)
same(helpers.for_each_user_home_coalesce(function(h) return { h, 1 } end), { home, 1 })
same(helpers.for_each_user_home_coalesce(function() return { a = 1 } end), { { a = 1 } })
same(#helpers.for_each_user_home_coalesce(function() return {} end), 0)
same(#helpers.for_each_user_home_coalesce(error), 0)

same(helpers.parse_json('{"a": "\\"//,]", /* , */ "b": [1, 2, // c\n],}'), { a = '"//,]', b = { 1, 2 } })
same(#helpers.parse_json("[" .. ("1, "):rep(5000) .. "]"), 5000)
for _, broken in ipairs({ "", "{", '{"a', "[1 /* 2 */ 3]", "[1] /*", "[,]", "{,}" }) do
  same(helpers.parse_json(broken), nil)
end
same(helpers.parse_json(nil), nil)
same(helpers.parse_toml("a = 1"), { a = 1 })
same(helpers.parse_toml("a ="), nil)

local files = helpers.collect_configs(home, { { path = ".tool/mcp.json", type = "mcp", mcp = true }, { path = "none", type = "" } })
same(files, { { path = home .. "/.tool/mcp.json", type = "mcp", mcp = true } })
local flexible = { default = helpers.parse_mcp_from_json_flexible }
same(helpers.extract_mcp_servers(files, flexible)[1].source, files[1].path)
same(helpers.extract_mcp_servers(files.raw_configs_for_mcp, flexible)[1].name, "db")
same(#helpers.extract_mcp_servers(files, { default = helpers.parse_mcp_from_json }), 0)
same(helpers.extract_mcp_servers({ { content = '{"mcpServers": {"a": {"url": "u"}}}' } })[1].url, "u")

local closed = 0
local function ask(answer)
  return helpers.discover_internal_tools({}, {
    create = function() return {} end,
    transact = function(state) return { response = answer or error("no answer"), state = state } end,
    close = function() closed = closed + 1 end,
  })
end
same(ask('```json\n["Bash", {"toolName": "Read"}]\n```'), { { name = "Bash" }, { name = "Read" } })
same(ask("My tools:\n- **Bash**: runs\n2. `Read`\nThat is all."), { { name = "Bash", description = "runs" }, { name = "Read" } })
same(#ask("I cannot say."), 0)
same({ (pcall(ask)), closed }, { false, 4 })
