-- Has a private OpenTTD server generate one new game after another.
--   plateau run --scenario openttd.lua --duration 8h --param play=1m
local play = param("play", "1s")

local config = private_file("openttd.cfg", [[
[version]
ini_version = 2
[network]
server_game_type = local
server_advertise = false
use_relay_service = never
min_active_clients = 0
[gui]
autosave = off
[game_creation]
map_x = 7
map_y = 7
]])

target.launch {
  "/usr/games/openttd", "-D", "127.0.0.1:" .. free_port(), "-c", config, "-x",
  env = { HOME = private_path() },
}

function setup()
  target.expect("Map generated") -- consumed here, so it cannot pass for the first cycle's
end

function cycle()
  phase("generate")
  target.send("newgame " .. math.random(1 << 30)) -- OpenTTD takes one line at a time
  target.expect("Map generated")

  phase("play")
  sleep(play)
end

function teardown()
  target.send("quit")
end
