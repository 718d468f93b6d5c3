-- Fills Redis with new keys for ever. With a memory limit it evicts and levels off.
--   plateau run --scenario redis.lua --cycles 1000
--   plateau run --scenario redis.lua --cycles 1000 --param maxmemory=0     (no limit: a leak)
local maxmemory = param("maxmemory", "8mb")
local writes = param("writes", 160)

local socket = private_path("redis.sock")
target.launch {
  "redis-server", "--port", 0, "--unixsocket", socket, "--save", "",
  "--maxmemory", maxmemory, "--maxmemory-policy", "allkeys-lru",
  directory = private_path(),
}

local redis

function setup()
  redis = connect(socket, { line_end = "\r\n" }) -- tries again until Redis listens
end

function cycle(n)
  local commands = {}
  for i = 1, writes do
    commands[i] = ("SET key:%d:%d %s"):format(n, i, ("x"):rep(math.random(500, 1500)))
  end
  redis:send(table.concat(commands, "\r\n"))
  for _ = 1, writes do
    local reply = redis:read_line()
    assert(reply == "+OK", reply)
  end

  redis:send("INFO memory")
  local size = redis:expect("^\\$([0-9]+)")
  local info = redis:read(size + #"\r\n")
  gauge("used_memory", info:match("used_memory:(%d+)"), { unit = "bytes", decides = true })
end
