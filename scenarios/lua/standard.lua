-- Lua's own library, changed where it would block the loop, spoil the report on standard output,
-- or make a replay differ from its original.
local native, options, shared = ...

-- A wait inside one of the script's coroutines has to reach the engine.
local resume, create, close = coroutine.resume, coroutine.create, coroutine.close

local function relay(thread, ...)
  if native.pass_on() then
    return relay(thread, resume(thread))
  end
  return ...
end

function coroutine.resume(thread, ...)
  return relay(thread, resume(thread, ...))
end

local function unwrap(thread, succeeded, ...)
  if succeeded then
    return ...
  end
  close(thread)
  error((...), 0)
end

function coroutine.wrap(body)
  local thread = create(body)
  return function(...)
    return unwrap(thread, relay(thread, resume(thread, ...)))
  end
end

io.stdout = io.stderr
io.output(io.stderr)
io.stdin = io.input(options.null_device)

function print(...)
  local words = table.pack(...)
  for i = 1, words.n do
    words[i] = tostring(words[i])
  end
  io.stderr:write(native.clean(table.concat(words, "\t")) .. "\n")
end

function os.execute(command)
  if command == nil then
    return true
  end
  local status = try_shell(command)
  return status == 0 or nil, "exit", status
end

function io.popen(command, mode)
  if mode and mode ~= "r" then
    shared.fail("io.popen can only read here; use shell() with variables")
  end
  local _, output = shared.run_shell(shared.text(command, "a command"))
  local file = assert(io.tmpfile())
  assert(file:write(output)):seek("set")
  return file
end

function os.exit()
  shared.fail("os.exit would end plateau itself; use stop() or error()")
end

-- The locale belongs to the whole process, and the hook is what stops an endless loop.
os.setlocale, debug.sethook = nil, nil

-- That hook cannot interrupt the handler of an error that it raised itself.
local plain_xpcall = xpcall

function xpcall(body, handler, ...)
  return plain_xpcall(body, function(problem)
    return native.overran() and problem or handler(problem)
  end, ...)
end

local randomseed = math.randomseed
randomseed(options.seed)

-- Seeding from the clock is a habit that asks for different runs, which --seed gives already.
function math.randomseed(seed, ...)
  if seed and math.abs(seed - os.time()) > 60 then
    return randomseed(seed, ...)
  end
end

-- Lua orders a table's keys differently in each process.
local function comes_before(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  elseif type(a) == "number" or type(a) == "string" then
    return a < b
  end
  return tostring(a) < tostring(b)
end

local unordered_pairs = pairs

function pairs(t)
  local metatable = getmetatable(t)
  if type(t) ~= "table" then
    shared.fail("bad argument #1 to 'pairs' (table expected, got %s)", type(t))
  elseif type(metatable) == "table" and metatable.__pairs then
    return unordered_pairs(t)
  end
  local keys, at = {}, 0
  for key in next, t do
    keys[#keys + 1] = key
  end
  table.sort(keys, comes_before)
  return function()
    repeat
      at = at + 1
    until at > #keys or rawget(t, keys[at]) ~= nil
    if at <= #keys then
      return keys[at], rawget(t, keys[at])
    end
  end, t, nil
end

if options.path then
  package.path = (options.path:match("^.*/") or "./") .. "?.lua;" .. package.path
end
