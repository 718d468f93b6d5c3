-- A server and its bots, all from one program, each role judged by itself.
--   plateau run --scenario bots.lua --cycles 300 --param leak=bot -- lib/plateau/sample-arena
local bots = param("bots", 3)
local leak = param("leak", "none") -- the side on which the sample plants one
local maps = { "town", "swamp", "keep" }
local socket = private_path("arena")

local function mode(role)
  return role == leak and "leak" or "sound"
end

local server = target.launch {
  "sample-arena", "server", socket, bots, mode("server"), role = "server",
}

function setup()
  server:expect("^listening")
  for _ = 1, bots do
    target.launch { "sample-arena", "bot", socket, mode("bot"), role = "bot" }
  end
  server:expect("^all have joined")
end

function cycle()
  local map = maps[math.random(#maps)]
  level(map)
  server:send("map " .. map)
  gauge("players", server:expect("^loaded [a-z]+ with ([0-9]+) players"))
end
