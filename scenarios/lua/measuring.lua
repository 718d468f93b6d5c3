-- What a script tells plateau about the run.
local native, options, shared = ...

local function announce(kind, name)
  name = shared.text(name, "the name of a " .. kind)
  shared.need_target()
  shared.record(kind, name)
  native[kind](name)
  return name
end

function level(name)
  shared.level = announce("level", name)
end

function phase(name)
  announce("phase", name)
end

function mark(label)
  announce("mark", label)
end

function snapshot(label)
  announce("snapshot", label)
  shared.await(native.snapshot_taken, nil, math.huge)
end

function idle(duration)
  level(options.idle_level)
  sleep(duration)
end

local gauges, gauge_count = {}, 0

function gauge(name, value, settings)
  name = shared.text(name, "the name of a gauge")
  settings = shared.check_options(settings, "unit decides", "gauge")
  local number = value ~= nil and tonumber(value)
  if not number then
    shared.fail("the gauge %s needs a number, not '%s'", name, value)
  end
  if not gauges[name] then
    if gauge_count == options.max_gauges then
      shared.fail("a script can have %d gauges, and %s is one more", gauge_count, name)
    end
    gauges[name], gauge_count = true, gauge_count + 1
  end
  shared.need_target()
  shared.note_progress()
  native.gauge(name, number, settings.unit or "count", settings.decides)
end
