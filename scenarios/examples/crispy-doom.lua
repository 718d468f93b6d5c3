-- Crispy Doom with Freedoom: each cycle types the cheat that warps to a random map.
--   plateau run --display virtual --scenario crispy-doom.lua --cycles 200

local maps = param("maps", { "E1M1", "E1M2", "E1M3" })

-- A virtual display has no graphics card.
local config = private_file("crispy-doom.cfg", "force_software_renderer 1\nshow_endoom 0\n")

target.launch {
  "/usr/games/crispy-doom", "-iwad", param("iwad", "/usr/share/games/doom/freedoom1.wad"),
  "-window", "-geometry", "320x200", "-nosound", "-nomusic", "-nogui", "-nomonsters",
  "-extraconfig", config, "-warp", "1", "1",
  env = { HOME = private_path(), XDG_DATA_HOME = private_path() }, -- for its settings
}

function setup()
  target.expect("^P_SetupLevel") -- the first map
  window.wait()
end

function cycle()
  local map = maps[math.random(#maps)]
  level(map)
  window.type("idclev" .. map:gsub("%D", ""))
  target.expect("^P_SetupLevel: " .. map)
end

function teardown()
  window.screenshot("The last map")
end
