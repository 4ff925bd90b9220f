-- luacheck: read globals same, ignore 143
same(praxis.json_decode('\239\187\191{"a": null, "b": [1, null, 3], "c": "\\u00e9"}'), { b = { 1, nil, 3 }, c = "é" })
same(praxis.json_decode("null"), nil)
same(praxis.json_encode({ a = {}, b = "<", c = { [100] = 1700000000000 }, d = 0 / 0 }),
  '{"a":{},"b":"<","c":{"100":1700000000000},"d":null}')
same(praxis.toml_decode('day = 2020-01-02\n[[a.b]]\nn = 1'), { day = "2020-01-02", a = { b = { { n = 1 } } } })
same({ (pcall(praxis.json_decode, "{")), (pcall(praxis.toml_decode, "=")) }, { false, false })
local loop = {}
loop[1], loop[2] = loop, loop
same(pcall(praxis.json_encode, loop), false)
same(#praxis.uuid_v4(), 36)
same(tostring(praxis.now_unix()):match("^%d+$") ~= nil, true)

-- A caught error leaves closures with their variables.
local count, kept = 0, nil
local function bump() count = count + 1 end
pcall(function()
  local inner = "inner"
  kept = function() return inner end
  error("caught")
end)
bump()
same({ count, kept() }, { 1, "inner" })
same({ xpcall(error, string.upper, "loud", 0) }, { false, "LOUD" })
same({ pcall(function(...) return ... end, 1, 2) }, { true, 1, 2 })

local next_number = coroutine.wrap(function()
  for i = 1, 2 do
    pcall(error)
    coroutine.yield(i)
  end
end)
same({ next_number(), select(2, pcall(next_number)) }, { 1, 2 })

local many = {}
for i = 1, 20000 do
  many[i] = "x"
end
same(#table.concat(many, ","), 39999)
same({ ("a"):rep(3, ","), ("a"):rep(0), table.unpack({ 1 }) }, { "a,a,a", "", 1 })
same(table.pack(1, nil).n, 2)

local a, b, list = 1, 2, { 1, 2 }
a, b = b, a
list[a], list[b] = list[b], list[a]
same({ a, b, list }, { 2, 1, { 2, 1 } })
a, b = (function() return b, a end)()
same({ a, b }, { 1, 2 })
same({ tonumber("1e3"), tonumber("012\r\n"), tonumber("0x1F"), tonumber("z", 36) }, { 1000, 12, 31, 35 })
same({ tonumber("nan"), tonumber(""), tonumber("1.2.3"), tonumber(nil), tonumber("1_0") }, {})
