-- Waiting, timeouts, the journal, and checks of arguments.
local native, options, shared = ...

local now, wait = native.now, native.wait
local MOST_SLEEPS_IN_A_ROW = 10
local MANY_STEPS, TIMEOUTS_FOR_MANY_STEPS = 100, 10

-- The engine adds the script's file and line.
function shared.fail(format, ...)
  error(format:format(...), 0)
end

function shared.fail_hung(format, ...)
  native.raise("hung", format:format(...))
end

function shared.text(value, what)
  if value == target or value == http or value == window then
    shared.fail("this call takes a dot, not a colon: target.send(...)")
  elseif type(value) ~= "string" and type(value) ~= "number" then
    shared.fail("%s must be a string, not %s", what, type(value))
  end
  return tostring(value)
end

-- Returns a table of options, once it is clear that none is misspelt.
function shared.check_options(given, known, what)
  if given ~= nil and type(given) ~= "table" then
    shared.fail("the options of %s must be a table, not %s", what, type(given))
  end
  for name in next, given or {} do
    if type(name) == "string" and not (" " .. known .. " "):find(" " .. name .. " ", 1, true) then
      shared.fail("%s has no option '%s'; it has: %s", what, name, known)
    end
  end
  return given or {}
end

function shared.seconds(duration)
  if type(duration) == "string" then
    return native.parse_duration(duration)
  elseif type(duration) == "number" and duration >= 0 then
    return duration
  end
  shared.fail('a duration is a number of seconds or text such as "30s", not %s', duration)
end

function shared.timeout_of(timeout)
  return timeout == nil and options.timeout or shared.seconds(timeout)
end

-- Each run has its own directory and ports, so the journal calls them by name.
shared.ports = {}
local HAS_ADDRESS = { launch = true, helper = true, connect = true, udp = true, http = true,
  shell = true }

local function without_local_names(kind, detail)
  if shared.directory and detail:find(shared.directory, 1, true) then
    detail = detail:gsub(shared.directory:gsub("%p", "%%%0"), "{directory}")
  end
  return HAS_ADDRESS[kind] and detail:gsub("%d+", shared.ports) or detail
end

local sleeps, sleeping_since = 0, 0
local steps, hook_began = 0, 0

function shared.begin_hook()
  sleeps, steps, hook_began = 0, 0, now()
end

-- A loop that keeps the target busy hardly computes, and none of its steps is slow.
function shared.note_progress()
  sleeps, steps = 0, steps + 1
  if steps > MANY_STEPS and now() - hook_began > TIMEOUTS_FOR_MANY_STEPS * options.timeout then
    native.abort(("the script took %d steps without returning, in %d times --timeout; "
      .. "does it loop forever?"):format(steps, TIMEOUTS_FOR_MANY_STEPS))
  end
end

function shared.record(kind, detail, awaited_program)
  shared.note_progress()
  native.action(kind, without_local_names(kind, detail), awaited_program)
end

-- Returns the first value of poll(argument) that is true, or nil if time runs out. Polls at each
-- event, and at least every `tick` seconds if that is given.
function shared.await(poll, argument, seconds, tick)
  local value = poll(argument)
  if value then
    return value
  end
  shared.launch_if_due()
  local deadline = now() + seconds
  repeat
    -- The last round comes after the deadline: plateau itself may have been the slow one.
    local left = deadline - now()
    wait(math.min(left, tick or left), true)
    value = poll(argument)
  until value or left <= 0
  return value or nil
end

function shared.pause(seconds)
  local deadline = now() + seconds
  repeat
    wait(deadline - now(), false)
  until now() >= deadline
end

-- One long sleep is deliberate. Many in a row, with nothing between them, are a loop.
function sleep(duration)
  local seconds = shared.seconds(duration)
  shared.launch_if_due()
  sleeps = sleeps + 1
  if sleeps <= MOST_SLEEPS_IN_A_ROW then
    sleeping_since = now()
    native.action("sleep", ("%gs"):format(seconds))
  elseif now() - sleeping_since > options.timeout then
    native.abort(("the script only slept, again and again, for more than %s (--timeout); "
      .. "does it loop forever?"):format(native.show_duration(options.timeout)))
  end
  shared.pause(seconds)
end

function stop(reason)
  native.raise("stopped", shared.text(reason or "stopped by the script", "the reason"))
end

function match(text, pattern)
  local captures = native.match(shared.text(text, "the text"), shared.text(pattern, "a pattern"))
  if captures then
    return table.unpack(captures)
  end
  return nil
end

-- For the message when no line matched.
function shared.quote_pattern(pattern)
  local foreign = pattern:find("%%[adsw]") or pattern:find("\\d")
  return ("'%s'%s"):format(pattern, foreign and " (a POSIX pattern: write [0-9] for a digit)" or "")
end

json = native.json
