-- Shows a growing answer in the pane, which cannot take text back.

local stream = {}

---@param a string
---@param b string
---@return integer bytes never ending inside a UTF-8 character
local function common_prefix_length(a, b)
  local low = 0
  local high = math.min(#a, #b)
  if a:sub(1, high) == b:sub(1, high) then
    return high
  end
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if a:sub(1, middle) == b:sub(1, middle) then
      low = middle
    else
      high = middle - 1
    end
  end
  while low > 0 and b:byte(low + 1) >= 0x80 and b:byte(low + 1) < 0xC0 do
    low = low - 1
  end
  return low
end

--- Returns a function to call with the whole text at each poll. Pages redraw the end of an answer, so it shows
--- only the prefix on which two polls agree. If text that was already shown changes, it shows that line again
--- from its start.
---@return fun(text: string, final: boolean?)
function stream.new()
  local shown = ""
  local previous = ""
  return function(text, final)
    local stable = final and text or text:sub(1, common_prefix_length(previous, text))
    previous = text
    local from = common_prefix_length(shown, stable)
    if from == #stable and (from == #shown or not final) then
      return
    end
    local rewritten = from < #shown
    while rewritten and from > 0 and stable:sub(from, from) ~= "\n" do
      from = from - 1
    end
    praxis.stream("text", (rewritten and "\n" or "") .. stable:sub(from + 1))
    shown = stable
  end
end

return stream
