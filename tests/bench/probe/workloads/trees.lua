-- Builds and walks binary trees, beside one that lives throughout. It takes a number of rounds.
local function make(depth)
  if depth == 0 then return {} end
  return { make(depth - 1), make(depth - 1) }
end

local function count(tree)
  if tree[1] then return 1 + count(tree[1]) + count(tree[2]) end
  return 1
end

local lasting, nodes = make(15), 0
for _ = 1, tonumber(arg[1]) do
  for depth = 4, 12, 4 do
    for _ = 1, 1 << (18 - depth) do nodes = nodes + count(make(depth)) end
  end
end
print(nodes + count(lasting))
