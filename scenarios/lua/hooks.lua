-- What the engine calls, and through it the script's setup(), cycle() and teardown().
local native, options, shared = ...

local given, asked_for = {}, {}
for _, assignment in ipairs(options.parameters) do
  local name, value = assignment:match("^([^=]*)=?(.*)$")
  given[name] = value
end

local BOOLEANS = { ["true"] = true, yes = true, ["1"] = true, ["false"] = false, no = false,
  ["0"] = false }

local function converted(name, value, default)
  if type(default) == "number" then
    return tonumber(value)
      or shared.fail("the parameter %s must be a number, not '%s'", name, value)
  elseif type(default) == "boolean" then
    if BOOLEANS[value:lower()] == nil then
      shared.fail("the parameter %s must be true or false, not '%s'", name, value)
    end
    return BOOLEANS[value:lower()]
  elseif type(default) == "table" then
    local list = {}
    for item in value:gmatch("[^,%s][^,]*") do
      list[#list + 1] = item:match("^.*%S")
    end
    return list
  end
  return value
end

function param(name, default)
  name = shared.text(name, "the name of a parameter")
  asked_for[name] = true
  if given[name] then
    return converted(name, given[name], default)
  elseif default == nil then
    shared.fail("the script needs --param %s=VALUE", name)
  end
  return default
end

-- A misspelt parameter would otherwise run a whole night with the default.
local function refuse_unknown_parameters()
  for name in pairs(given) do
    local quoted = "[\"']" .. name:gsub("%p", "%%%0") .. "[\"']" -- it may be asked for later
    if not asked_for[name] and not options.source:find(quoted) then
      shared.fail("%s has no parameter '%s'", options.path or "the run", name)
    end
  end
end

local HOOK_NAMES = { setup = true, cycle = true, teardown = true }

local function hook_named(name)
  local hook = rawget(_G, name)
  if hook ~= nil and type(hook) ~= "function" then
    shared.fail("%s: %s must be a function, not a %s", options.path, name, type(hook))
  end
  return hook
end

local function mentions(code, name)
  return select(2, code:gsub("%f[%w_]" .. name:gsub("%p", "%%%0") .. "%f[^%w_]", ""))
end

-- A cycle() that is never called would leave the target idle, and an idle target passes.
local function refuse_stray_hooks()
  local code = options.source:gsub("%-%-%[(=*)%[.-%]%1%]", ""):gsub("%-%-[^\n]*", "")
  if options.path and not code:find("%w") then
    shared.fail("%s is empty", options.path)
  end
  for name in code:gmatch("function%s+([%w_.:]+)") do
    local meant = name:match("[%w_]*$"):lower():gsub("_", ""):gsub("^on", ""):gsub("s$", "")
    if HOOK_NAMES[meant] and not hook_named(meant) and mentions(code, name) == 1 then
      shared.fail("%s: %s is never called; write `function %s()`, without `local`", options.path,
        name, meant)
    end
  end
end

local hooks = {}
local cycle_hook
shared.cycle = 0

-- Returns whether there are cycles to run.
function hooks.start()
  shared.begin_hook()
  options.script(table.unpack(options.path and {} or { native, options }))
  shared.past_top_level = true
  refuse_unknown_parameters()
  refuse_stray_hooks()
  local setup_hook = hook_named("setup")
  if options.ready then
    target.expect(options.ready)
  end
  if setup_hook then
    setup_hook()
  end
  shared.need_target()
  cycle_hook = hook_named("cycle")
  if not cycle_hook and not hook_named("teardown") then
    native.stop_keeping(native.TARGET)
  end
  return cycle_hook ~= nil
end

function hooks.cycle(n)
  shared.cycle, shared.level = n, nil
  shared.begin_hook()
  native.begin_cycle()
  cycle_hook(n)
  if options.hold > 0 then
    shared.begin_hook()
    sleep(options.hold)
  end
end

function hooks.teardown()
  local teardown_hook = shared.launched and hook_named("teardown")
  if teardown_hook then
    shared.begin_hook()
    teardown_hook()
  end
end

return hooks
