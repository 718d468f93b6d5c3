-- Builds a level for each line of input and keeps the last few. Arguments: objects in a level,
-- levels kept, objects lost with each, and the collector's mode.
local objects, kept, leaked = tonumber(arg[1]), tonumber(arg[2]), tonumber(arg[3])
local levels, lost, cycle = {}, {}, 0
collectgarbage(arg[4])

local function actors(count)
  local made = {}
  for id = 1, count do
    made[id] = { id = id, name = "actor " .. math.random(1 << 40), path = { id, id, id } }
  end
  return made
end

for _ in io.lines() do
  cycle = cycle + 1
  levels[cycle % kept] = actors(math.random(objects // 2, objects * 3 // 2))
  if leaked > 0 then
    lost[#lost + 1] = actors(leaked)
  end
  print("done", #levels, #lost)
  io.flush()
end
