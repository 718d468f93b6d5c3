-- Sends nginx requests, then makes it reload, which replaces its workers.
--   plateau run --scenario nginx.lua --cycles 200
local workers = param("workers", 2)
local requests = param("requests", 10)

local port = free_port()
local config = private_file("nginx.conf", ([[
daemon off;
worker_processes %d;
pid nginx.pid;
error_log stderr notice;
events {}
http {
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  server {
    listen 127.0.0.1:%d;
    location / { return 200 "hello $uri"; }
  }
}
]]):format(workers, port))

target.fail_on("\\[(emerg|crit)\\]|exited on signal")
target.launch { "nginx", "-e", "stderr", "-p", private_path(), "-c", config }

local function from_each_worker(pattern)
  for _ = 1, workers do
    target.expect(pattern)
  end
end

function setup()
  from_each_worker("start worker process [0-9]+")
end

function cycle()
  phase("requests")
  for i = 1, requests do
    local response = http.get(("http://127.0.0.1:%d/%d"):format(port, i))
    assert(response.body == "hello /" .. i, response.body)
  end

  phase("reload")
  target.signal("HUP")
  from_each_worker("worker process [0-9]+ exited with code 0")
end
