-- The target, further programs and helpers: launching them, and their input and output.
local native, options, shared = ...

local text, await, show = shared.text, shared.await, native.show_duration
local WRITE_TICK = 0.005

local Program = { __name = "program" }
Program.__index = Program

local has_own_target = options.watching or #options.command > 0
local first = setmetatable({ id = native.TARGET, name = "the target" }, Program)
local replaced_program -- the script's own word for what the command line names

function shared.need_target()
  if shared.launched then
    return
  elseif not has_own_target then
    shared.fail("there is no target: name a command after --, or call target.launch first")
  end
  first.has_terminal = options.pty
  native.launch({}, {}, nil, options.pty)
  shared.launched = true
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

-- A helper that fails is a fault of the test, and not of what is tested.
local function fail_hung(program, ...)
  (program.is_helper and shared.fail or shared.fail_hung)(...)
end

function shared.record_for(program, kind, detail, awaited)
  shared.record(kind, program == first and detail or program.name .. ": " .. detail, awaited)
end

local function start(program, command, settings, variables)
  local directory = settings.directory and text(settings.directory, "the directory")
  local role = settings.role and text(settings.role, "the role")
  if #command == 0 then
    shared.fail("%s needs a program", program.is_helper and "helper" or "target.launch")
  end
  shared.record(program.is_helper and "helper" or "launch", table.concat(command, " "))
  program.name = program.name or role or command[1]:match("[^/\\]*$")
  if directory and command[1]:find("^[^/]+/") then
    command[1] = native.current_directory() .. "/" .. command[1]
  end
  program.has_terminal = settings.pty or (options.pty and not program.is_helper)
  program.id = native.launch(command, variables, directory, program.has_terminal, role,
    program.is_helper)
  program.window = shared.window_of(program)
  return setmetatable(program, Program)
end

target = {}

function target.launch(settings)
  settings = shared.check_options(settings, "env directory pty role", "target.launch")
  if options.watching then
    shared.fail("target.launch cannot be used on a process that is only watched")
  end
  local command = shared.words(settings)
  if has_own_target and (not shared.launched or command[1] == replaced_program) then
    local given = options.command -- another build of the program
    replaced_program = command[1]
    command = table.move(command, 2, #command, #given + 1, { table.unpack(given) })
  end
  local program = start(shared.launched and {} or first, command, settings,
    shared.variables(settings.env))
  shared.launched = true
  return program
end

function helper(settings)
  settings = shared.check_options(settings, "env directory pty", "helper")
  local variables = shared.variables(settings.env)
  shared.launch_if_due()
  variables[#variables + 1] = shared.pid_variable()
  return start({ is_helper = true }, shared.words(settings), settings, variables)
end

function shared.pid_variable()
  return "PLATEAU_PID=" .. (shared.launched and native.pid(first.id) or "")
end

local function check(program)
  if getmetatable(program) ~= Program then
    shared.fail("call a program's methods with a colon: server:send(...)")
  end
  return program.id
end

function shared.need_program(program)
  if check(program) == first.id then
    shared.need_target()
  end
  return program.id
end

local function need_console(program)
  if options.watching and program == first then
    shared.fail("a watched process's input and output are not ours")
  end
  return shared.need_program(program)
end

function Program:pid()
  return native.pid(shared.need_program(self))
end

local function all_written(id)
  return native.write(id, "") == 0
end

local function write(program, kind, shown, bytes)
  local id = need_console(program)
  shared.record_for(program, kind, shown)
  if native.write(id, bytes, program.has_terminal) > 0
    and not await(all_written, id, options.timeout, WRITE_TICK) then
    fail_hung(program, "%s did not read its input for %s", program.name, show(options.timeout))
  end
end

function Program:write(bytes)
  check(self)
  bytes = text(bytes, "what is written")
  write(self, "write", bytes, bytes)
end

function Program:send(line)
  check(self)
  line = text(line, "the line to send")
  write(self, "send", line, line .. "\n")
end

function Program:signal(name)
  local id = shared.need_program(self)
  name = text(name, "a signal")
  shared.record_for(self, "signal", name)
  native.signal(id, name)
end

function Program:stop()
  local id = shared.need_program(self)
  shared.record_for(self, "stop", "")
  native.stop(id)
  await(native.is_gone, id, math.huge)
end

local function await_line(program, pattern, seconds)
  local id, captures = need_console(program), nil
  local function take()
    captures = native.take_line(id, pattern)
    return captures or native.is_gone(id)
  end
  shared.record_for(program, "expect", pattern, id)
  if not await(take, nil, seconds) then
    -- plateau itself may have been the slow one. It passes on what it has between two answers.
    native.synchronize()
    native.synchronize()
    shared.pause(0)
    take()
  end
  return captures
end

function Program:expect(pattern, timeout)
  local id = check(self)
  pattern = text(pattern, "a pattern")
  local seconds = shared.timeout_of(timeout)
  local captures = await_line(self, pattern, seconds)
  if not captures then
    fail_hung(self, "no line of %s's output matched %s %s", self.name,
      shared.quote_pattern(pattern), native.is_gone(id) and "before it ended"
        or "within " .. show(seconds))
  end
  return table.unpack(captures)
end

function Program:try_expect(pattern, timeout)
  check(self)
  local captures = await_line(self, text(pattern, "a pattern"), shared.timeout_of(timeout))
  if captures then
    return table.unpack(captures)
  end
  return nil
end

function Program:fail_on(pattern)
  native.fail_on(check(self), text(pattern, "a pattern"))
end

function Program:discard()
  native.discard(check(self))
end

for name, method in pairs(Program) do
  if type(method) == "function" then
    target[name] = function(...)
      return method(first, ...)
    end
  end
end

shared.first = first
