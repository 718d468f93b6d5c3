-- Keys, clicks and screenshots.
local native, options, shared = ...

local text, now = shared.text, native.now
local RETRY_PAUSE = 0.05

-- Tries again for as long as the window is not there, or not ready for input.
local function request(program, seconds, ...)
  local deadline = now() + seconds
  while true do
    native.window(program.id, ...)
    shared.await(native.window_outcome, nil, options.timeout + 10)
    local outcome, cause = native.window_outcome()
    if outcome == "done" then
      return
    elseif outcome ~= "wait" then
      shared.fail("%s", cause or "the display does not answer")
    elseif now() >= deadline or native.is_gone(program.id) then
      shared.fail_hung("%s %s after %s", program.name, cause,
        native.show_duration(seconds - math.max(deadline - now(), 0)))
    end
    shared.pause(RETRY_PAUSE)
  end
end

local function coordinate(value)
  local number = tonumber(value)
  return number and math.tointeger(number // 1)
    or shared.fail("window.click needs x and y in pixels, not '%s'", value)
end

function shared.window_of(program)
  local function begin(kind, detail)
    shared.need_program(program)
    shared.record_for(program, kind, detail)
  end

  local calls = {}

  function calls.wait(timeout)
    begin("window", "")
    request(program, shared.timeout_of(timeout), "focus")
  end

  function calls.key(keys)
    keys = text(keys, "a key")
    begin("key", keys)
    request(program, options.timeout, "key", keys)
  end

  function calls.type(typed)
    typed = text(typed, "the text to type")
    if not utf8.len(typed) then
      shared.fail("the text to type is not UTF-8")
    end
    begin("type", typed)
    for _, character in utf8.codes((typed:gsub("\r\n", "\n"))) do
      request(program, options.timeout, "character", nil, character)
    end
  end

  function calls.click(x, y, button)
    x, y, button = coordinate(x), coordinate(y), text(button or "left", "a button")
    begin("click", ("%d %d %s"):format(x, y, button))
    request(program, options.timeout, "click", button, x, y)
  end

  function calls.screenshot(label)
    label = text(label or "screenshot", "a label")
    begin("screenshot", label)
    request(program, options.timeout, "screenshot", label)
  end

  return calls
end

window = shared.window_of(shared.first)
