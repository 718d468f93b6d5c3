-- Has mpv load, play and stop files, over its JSON socket.
--   plateau run --scenario mpv.lua --duration 8h --param files=a.mp4,b.mkv --param play=10s
local files = param("files", { "av://lavfi:testsrc" })
local play = param("play", "2s")

local socket = private_path("mpv.sock")
target.launch {
  "mpv", "--no-config", "--idle=yes", "--vo=null", "--ao=null", "--ytdl=no", "--osc=no",
  "--no-terminal", "--keep-open=yes", "--input-ipc-server=" .. socket,
  -- These scripts collect their garbage every 200 loads or so. A shorter run sees only the rise.
  "--load-osd-console=no", "--load-stats-overlay=no", "--load-auto-profiles=no",
}

local mpv

function setup()
  mpv = connect(socket)
end

-- mpv accepts any file name. Only a later event says whether it could play it.
local function started_or_failed(message)
  return message.event == "playback-restart" or message.event == "end-file"
end

function cycle()
  local file = files[math.random(#files)]
  level(file:match("[^/]*$"))

  phase("load")
  mpv:send_json { command = { "loadfile", file } }
  local message = mpv:expect_json(started_or_failed)
  if message.event == "end-file" then
    error(("mpv cannot play %s: %s"):format(file, message.file_error))
  end

  phase("play")
  sleep(play)

  phase("unload")
  mpv:send_json { command = { "stop" } }
  mpv:expect_json { event = "end-file" }
end

function teardown()
  if mpv then
    mpv:send_json { command = { "quit" } }
  end
end
