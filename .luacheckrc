std = "lua54"
max_line_length = 100

local api = {
  "target", "sleep", "stop", "match", "json", "param", "private_path", "private_file", "free_port",
  "shell", "try_shell", "connect", "udp", "http", "level", "phase", "mark", "snapshot", "idle",
  "gauge", "helper", "window",
}

globals = { "setup", "cycle", "teardown" }
read_globals = api

files["scenarios/lua"] = { new_read_globals = {}, globals = api }
files["scenarios/lua/standard.lua"] = {
  globals = { "coroutine", "debug", "io", "math", "os", "pairs", "print", "xpcall" },
}
files["scenarios/plateau.lua"] = { new_read_globals = {}, globals = api, unused = false }
