local function tree(depth)
    return { name = "node" .. depth,
             children = depth > 0 and { tree(depth - 1), tree(depth - 1) } or {} }
end

io.stdout:setvbuf("no")
local level = {}
for _ in io.lines() do
    for i = 1, 12 do level[i] = tree(10) end
    print("done " .. #level .. " " .. os.clock())
end
