-- The scenario that --send, --expect, --cycle and --each stand for. --ready, --fail and --hold
-- apply to any scenario.
local native, flags = ...

local acts = flags.send or flags.cycle_command

function setup()
  if flags.expect then
    native.await_line(flags.expect) -- a reply can come, amid a flood, while the command still runs
  else
    native.stop_keeping()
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
      target.send(name and flags.send:gsub("{}", { ["{}"] = name }) or flags.send)
    end
    if flags.cycle_command then
      shell(flags.cycle_command)
    end
    if flags.expect then
      target.expect(flags.expect)
    end
  end
end
