-- luacheck: read globals same
same({ ("a.b"):find(".", 1, true) }, { 2, 2 })
same({ ("key = 12"):find("(%a+)%s*=%s*()") }, { 1, 6, "key", 7 })
same({ ("abc"):find("", 10), ("abc"):find("b", -1), ("abc"):find("^b") }, {})
same({ ("abc"):find("^b", 2) }, { 2, 2 })
same(("  a b \r\n"):match("^%s*(.-)%s*$"), "a b")
same(("v1.2.3-rc1 (x)"):match("%d[%d%.%-a-z]*"), "1.2.3-rc1")
same({ ("f(a(b))c"):match("%b()"), ("THE (x) cat"):match("%f[%l]%a%a+"), ([[say 'a"b']]):match([[(["'])(.-)%1]]) },
  { "(a(b))", "cat", "'", 'a"b' })
same({ ("a]-$"):match("[]-]+$?"), ("a]"):match("[^]]"), ("aB1"):match("%L%W?%x"), ("ab"):match("((a)(b))") },
  { "]-$", "a", "B1", "ab", "a", "b" })

same({ ("hello world"):gsub("(%w+) (%w+)", "%2 %1 %0 %%") }, { "world hello hello world %", 1 })
same({ ("abc"):gsub("%w*", "x") }, { "x", 1 })
same({ ("ab"):gsub("", "-") }, { "-a-b-", 3 })
same({ ("aaa"):gsub("^a", 1) }, { "1aa", 1 })
same({ ("aaa"):gsub("a", "%1b", 2) }, { "ababa", 2 })
same({ ("$a $b"):gsub("%$(%w)", { a = 1 }) }, { "1 $b", 2 })
same({ ("a b"):gsub("%w", string.upper) }, { "A B", 2 })

local fields = {}
for field in ("a,,b"):gmatch("[^,]*") do
  fields[#fields + 1] = field
end
same(fields, { "a", "", "b" })
for _, malformed in ipairs({ "%", "[a", "(a", "a)", "%1", "%b", "%fa" }) do
  same(pcall(string.match, "a", malformed), false)
end

same(#("x"):rep(1.1e6):match("[^\n]+"), 1.1e6)
