-- Loads OpenArena maps in random order on a private server, and lets each run for a while.
--   plateau run --scenario openarena.lua --until 07:30 --param play=30s
local maps = param("maps", { "oa_dm1", "oa_dm2", "oa_dm4", "aggressor" })
local play = param("play", "1s")

local command = { "/usr/games/openarena-server", env = { HOME = private_path() } }
local function set(name, value)
  table.move({ "+set", name, value }, 1, 3, #command + 1, command)
end
set("dedicated", 1)
set("net_ip", "127.0.0.1")
set("net_enabled", 1)
set("net_port", free_port())
set("bot_enable", 0)
for i = 1, 5 do
  set("sv_master" .. i, '""') -- the launcher names a public one
end

target.fail_on("Can't find map") -- the echo below would come all the same
target.launch(command)

function setup()
  target.expect("Opening IP socket")
end

function cycle(n)
  local map = maps[math.random(#maps)]
  level(map)

  phase("load")
  target.send(("map %s; echo DONE_%d"):format(map, n))
  target.expect("^DONE_" .. n .. "\\b")

  phase("play")
  sleep(play)
end

function teardown()
  target.send("quit")
end
