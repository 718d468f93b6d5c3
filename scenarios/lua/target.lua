-- The target: launching it, its input and output, and a place for it to run.
local native, options, shared = ...

local text, record, await = shared.text, shared.record, shared.await
local WRITE_TICK = 0.005

local has_terminal = options.pty
local has_own_target = options.watching or #options.command > 0

target = {}

local function start(command, environment, directory, pty)
  has_terminal = has_terminal or pty
  native.launch(command, environment, directory, has_terminal)
  shared.launched = true
end

function shared.need_target()
  if shared.launched then
    return
  elseif not has_own_target then
    shared.fail("there is no target: name a command after --, or call target.launch first")
  end
  start({}, {}, nil, false)
end

-- A script's top level may prepare for the launch. From setup() on, to wait is to need the target.
function shared.launch_if_due()
  if has_own_target and shared.past_top_level then
    shared.need_target()
  end
end

-- NAME=VALUE strings.
function shared.variables(values)
  local list = {}
  for name, value in pairs(values or {}) do
    if type(name) ~= "string" or not name:find("^[%a_][%w_]*$") then
      shared.fail("'%s' cannot be the name of a variable", name)
    end
    list[#list + 1] = name .. "=" .. text(value, "the value of " .. name)
  end
  return list
end

function shared.words(list)
  local words = {}
  for i = 1, #list do
    words[i] = text(list[i], "word " .. i .. " of the command")
  end
  return words
end

function target.launch(settings)
  settings = shared.check_options(settings, "env directory pty", "target.launch")
  if options.watching then
    shared.fail("target.launch cannot be used on a process that is only watched")
  elseif shared.launched then
    shared.fail("the target is running already: call target.launch once, before anything waits")
  end
  local command = shared.words(settings)
  if has_own_target then -- the command line names another build of the program
    local given = options.command
    command = table.move(command, 2, #command, #given + 1, { table.unpack(given) })
  elseif #command == 0 then
    shared.fail("target.launch needs a program")
  end
  local directory = settings.directory and text(settings.directory, "the directory")
  record("launch", table.concat(command, " "))
  if directory and command[1]:find("^[^/]+/") then
    command[1] = native.current_directory() .. "/" .. command[1]
  end
  start(command, shared.variables(settings.env), directory, settings.pty)
end

function target.pid()
  shared.need_target()
  return native.pid()
end

local function need_console()
  if options.watching then
    shared.fail("a watched process's input and output are not ours")
  end
  shared.need_target()
end

local function write(bytes)
  native.write(bytes, has_terminal)
  if not await(native.all_written, nil, options.timeout, WRITE_TICK) then
    shared.fail_hung("the target did not read its input for %s",
      native.show_duration(options.timeout))
  end
end

function target.write(bytes)
  bytes = text(bytes, "what is written")
  need_console()
  record("write", bytes)
  write(bytes)
end

function target.send(line)
  line = text(line, "the line to send")
  need_console()
  record("send", line)
  write(line .. "\n")
end

function target.signal(name)
  name = text(name, "a signal")
  shared.need_target()
  record("signal", name)
  native.signal(name)
end

local function await_line(pattern, seconds)
  need_console()
  record("expect", pattern)
  return await(native.take_line, pattern, seconds)
end

function target.expect(pattern, timeout)
  pattern = text(pattern, "a pattern")
  local seconds = shared.timeout_of(timeout)
  local captures = await_line(pattern, seconds)
  if not captures then
    shared.fail_hung("no line of the target's output matched %s within %s",
      shared.quote_pattern(pattern), native.show_duration(seconds))
  end
  return table.unpack(captures)
end

function target.try_expect(pattern, timeout)
  local captures = await_line(text(pattern, "a pattern"), shared.timeout_of(timeout))
  if captures then
    return table.unpack(captures)
  end
  return nil
end

function target.fail_on(pattern)
  native.fail_on(text(pattern, "a pattern"))
end

target.discard = native.discard

function private_path(name)
  shared.directory = native.private_directory()
  if name == nil then
    return shared.directory
  end
  name = text(name, "a file's name")
  if name:find("^/") or ("/" .. name .. "/"):find("/../", 1, true) then
    shared.fail("'%s' is not inside the private directory", name)
  end
  for slash in name:gmatch("()/") do
    native.make_directory(shared.directory .. "/" .. name:sub(1, slash))
  end
  return shared.directory .. "/" .. name
end

function private_file(name, contents)
  contents = text(contents, "a file's contents")
  local path = private_path(text(name, "a file's name"))
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(contents))
  assert(file:flush())
  return path
end

function free_port()
  local port
  for _ = 1, 100 do -- the target may not have bound the earlier ones yet
    port = native.free_port()
    if not shared.ports[tostring(port)] then
      break
    end
  end
  shared.ports[tostring(port)] = "{port}"
  return port
end
