-- Connections, datagrams and HTTP.
local native, _, shared = ...

local text, record, await = shared.text, shared.record, shared.await
local now, show = native.now, native.show_duration
local TICK, RETRY_PAUSE = 0.05, 0.02

-- A port, "host:port" or "[v6]:port". Anything else gives nil.
local function host_and_port(address)
  local host, port = address:match("^%[?([^/]-)%]?:(%d+)$")
  port = tonumber(port or address:match("^%d+$"))
  if port then
    return (host == nil or host == "localhost") and "127.0.0.1" or host, port
  end
end

local function class(name)
  local methods = { __name = name }
  methods.__index = methods
  function methods:close()
    self.socket:close()
  end
  methods.__close = methods.close
  return methods
end

local Connection = class("connection")

-- Returns the first value of poll(socket) that is true.
local function wait_on(self, what, seconds, poll)
  if getmetatable(self) ~= Connection then
    shared.fail("call a connection's methods with a colon: connection:send(...)")
  end
  local value
  await(function(socket)
    value = poll(socket)
    return value or socket:failure()
  end, self.socket, seconds, TICK)
  if value then
    return value
  elseif self.socket:failure() then
    shared.fail_hung("the connection to %s ended before %s: %s", self.address, what,
      self.socket:failure())
  end
  shared.fail_hung("waited %s on %s in vain for %s", show(seconds), self.address, what)
end

local function write(self, kind, shown, bytes)
  record(kind, shown)
  wait_on(self, "the next write", shared.timeout_of(), function(socket)
    if bytes then
      socket:write(bytes)
      bytes = nil
    end
    return socket:all_written() and not socket:failure()
  end)
end

function Connection:write(bytes)
  bytes = text(bytes, "what is written (is there a colon in connection:write?)")
  write(self, "socket-write", bytes, bytes)
end

function Connection:send(line)
  line = text(line, "the line to send (is there a colon in connection:send?)")
  write(self, "socket-send", line, line .. self.line_end)
end

function Connection:send_json(value)
  Connection.send(self, json.encode(value))
end

function Connection:read(size, timeout)
  shared.note_progress()
  return wait_on(self, "a reply", shared.timeout_of(timeout), function(socket)
    return socket:take(size)
  end)
end

function Connection:read_line(timeout)
  shared.note_progress()
  return wait_on(self, "a line", shared.timeout_of(timeout), function(socket)
    return socket:take_line()
  end)
end

function Connection:expect(pattern, timeout)
  pattern = text(pattern, "a pattern (is there a colon in connection:expect?)")
  record("socket-expect", pattern)
  local what = "a line that matches " .. shared.quote_pattern(pattern)
  return table.unpack(wait_on(self, what, shared.timeout_of(timeout), function(socket)
    return socket:take_match(pattern)
  end))
end

local function contains(value, wanted)
  if type(wanted) ~= "table" or type(value) ~= "table" then
    return value == wanted
  end
  for key, member in next, wanted do
    if not contains(value[key], member) then
      return false
    end
  end
  return true
end

function Connection:expect_json(wanted, timeout)
  wanted = wanted or {}
  local is_test = type(wanted) == "function"
  local shown = is_test and "the script's test" or json.encode(wanted)
  record("socket-expect", shown)
  return wait_on(self, "JSON that fits " .. shown, shared.timeout_of(timeout), function(socket)
    for line in socket.take_line, socket do
      local is_json, value = pcall(json.decode, line)
      if is_json and (is_test and wanted(value) or contains(value, wanted)) then
        return value
      end
    end
  end)
end

local function has_answered(socket)
  return socket:connected() or socket:failure()
end

function connect(address, settings)
  address = text(address, "an address")
  settings = shared.check_options(settings, "timeout line_end", "connect")
  local line_end = text(settings.line_end or "\n", "line_end")
  local seconds = shared.timeout_of(settings.timeout)
  local deadline = now() + seconds
  local host, port = host_and_port(address)
  shared.launch_if_due()
  record("connect", address)
  while true do
    local socket = host and native.tcp(host, port) or native.unix(address)
    await(has_answered, socket, deadline - now())
    if socket:connected() then
      return setmetatable({ socket = socket, address = address, line_end = line_end }, Connection)
    end
    local cause = socket:failure() or "no answer"
    socket:close()
    if now() >= deadline then
      shared.fail_hung("could not connect to %s within %s: %s", address, show(seconds), cause)
    end
    shared.pause(RETRY_PAUSE)
  end
end

local Peer = class("UDP socket")

function Peer:send(bytes)
  bytes = text(bytes, "a datagram (is there a colon in socket:send?)")
  record("udp-send", bytes)
  local function sent(socket)
    return socket:send(bytes)
  end
  if not await(sent, self.socket, shared.timeout_of(), RETRY_PAUSE) then
    shared.fail_hung("could not send a datagram to %s", self.address)
  end
end

function Peer:try_receive(timeout)
  shared.note_progress()
  return await(self.socket.take, self.socket, shared.timeout_of(timeout))
end

function Peer:receive(timeout)
  return self:try_receive(timeout) or shared.fail_hung("no datagram came from %s within %s",
    self.address, show(shared.timeout_of(timeout)))
end

function udp(address)
  address = text(address, "an address")
  local host, port = host_and_port(address)
  if not host then
    shared.fail("'%s' is neither a port nor host:port", address)
  end
  shared.launch_if_due()
  record("udp", address)
  return setmetatable({ socket = native.udp(host, port), address = address }, Peer)
end

local function header_lines(settings)
  local lines, has_type = {}, false
  for name, value in pairs(settings.headers or {}) do
    local line = text(name, "a header's name") .. ": " .. text(value, "a header's value")
    if line:find("[\r\n]") then
      shared.fail("the header %s contains a line break", name)
    end
    lines[#lines + 1] = line
    has_type = has_type or line:lower():find("^content%-type:")
  end
  if settings.json ~= nil and not has_type then
    lines[#lines + 1] = "Content-Type: application/json"
  end
  return lines
end

local function parse_headers(head)
  local headers = {}
  for name, value in head:gmatch("\n([^%s:]+):[ \t]*([^\r\n]*)") do
    headers[name:lower()] = value
  end
  return headers
end

local function outcome_of(request)
  local outcome = { request:result() }
  return #outcome > 0 and outcome
end

local function exchange(method, url, headers, body, seconds)
  local request <close> = native.http(method, url, headers, body)
  local outcome = await(outcome_of, request, seconds)
  return table.unpack(outcome or { false, "refused", "no answer" })
end

http = {}

function http.request(method, url, settings)
  method, url = text(method, "a method"), text(url, "a URL")
  if not method:find("^[%u-]+$") then
    shared.fail("'%s' is not an HTTP method", method)
  end
  settings = shared.check_options(settings, "headers body json timeout any_status", "a request")
  local body = settings.body and text(settings.body, "the body")
  if settings.json ~= nil then
    body = json.encode(settings.json)
  end
  local headers, seconds = header_lines(settings), shared.timeout_of(settings.timeout)
  local deadline, what = now() + seconds, method .. " " .. url
  shared.launch_if_due()
  record("http", body and what .. " " .. body or what)
  local status, head, content = exchange(method, url, headers, body, seconds)
  while not status and head == "refused" and now() + RETRY_PAUSE < deadline do
    shared.pause(RETRY_PAUSE)
    status, head, content = exchange(method, url, headers, body, deadline - now())
  end
  if not status then
    local failure, cause = head, content
    local raise = failure == "unusable" and shared.fail or shared.fail_hung
    raise("%s failed%s: %s", what, failure == "refused" and " for " .. show(seconds) or "", cause)
  elseif status >= 400 and not settings.any_status then
    shared.fail("%s was answered with status %d", what, status)
  end
  return { status = status, headers = parse_headers(head), body = content }
end

function http.get(url, settings)
  return http.request("GET", url, settings)
end

function http.post(url, settings)
  return http.request("POST", url, settings)
end
