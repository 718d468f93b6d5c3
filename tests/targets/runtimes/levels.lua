-- Loads a level for each line of input. Modes: ok, leak (in a coroutine), stopped (it turns the
-- collector off), compiled (a leak in a loop that LuaJIT never leaves), and burst (a leak after a
-- start-up that allocates far faster than the levels).
local mode, history = arg[1], {}

local function remember(number)
    local double = math.floor(number * 2)
    local entry = { number, double, 3, 4, 5, 6, 7, 8 } -- leaks
    history[#history + 1] = entry
end

local quest = coroutine.wrap(function()
    while true do
        for i = 1, 25 do remember(i) end
        coroutine.yield()
    end
end)

local function load_level()
    local actors = {}
    for id = 1, 300 do actors[id] = { id = id } end
    if mode == "leak" or mode == "burst" then quest() end
    return actors
end

if mode == "stopped" then collectgarbage("stop") end
if mode == "burst" then
    local page = string.rep("x", 15000)
    for _ = 1, 50000 do local _ = page .. page end
end
io.stdout:setvbuf("no")
print("ready")
if mode == "compiled" then
    for _ in io.lines() do
        history[#history + 1] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16 }
        print("done")
    end
end
for _ in io.lines() do
    load_level()
    print("done")
end
