-- The scenario that --send, --key, --expect, --cycle and --each stand for. --ready, --fail and
-- --hold apply to any scenario.
local native, flags = ...

local acts = flags.send or flags.key or flags.cycle_command

local function with_level(text, name)
  return name and text:gsub("{}", { ["{}"] = name }) or text
end

function setup()
  if flags.expect then
    -- A reply can come, amid a flood, while the command still runs.
    native.await_line(native.TARGET, flags.expect)
  else
    native.stop_keeping(native.TARGET)
  end
  if flags.key then
    window.wait()
  end
end

if acts or flags.expect then
  function cycle(n)
    local name = flags.levels[1] and flags.levels[(n - 1) % #flags.levels + 1]
    if name then
      level(name)
    end
    if acts then
      target.discard() -- nothing that was printed earlier can be the answer
    end
    if flags.send then
      target.send(with_level(flags.send, name))
    end
    if flags.key then
      window.key(with_level(flags.key, name))
    end
    if flags.cycle_command then
      shell(flags.cycle_command)
    end
    if flags.expect then
      target.expect(flags.expect)
    end
  end
end
