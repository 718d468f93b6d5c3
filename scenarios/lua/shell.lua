-- Shell commands. Values reach them as variables or quoted words, never as code.
local native, _, shared = ...

local function command_text(command)
  if type(command) ~= "table" then
    return shared.text(command, "a command")
  end
  local words = shared.words(command)
  for i, word in ipairs(words) do
    words[i] = native.shell_word(word)
  end
  return table.concat(words, " ")
end

local function has_ended(job)
  return job:result()
end

-- Returns the status, the output and the end of the error output.
function shared.run_shell(command, settings)
  settings = shared.check_options(settings, "env timeout", "shell")
  local seconds = shared.timeout_of(settings.timeout)
  local variables = shared.variables(settings.env)
  shared.launch_if_due()
  shared.record("shell", table.concat(variables, " ") .. (variables[1] and " " or "") .. command)
  variables[#variables + 1] = "PLATEAU_LEVEL=" .. (shared.level or "")
  variables[#variables + 1] = "PLATEAU_CYCLE=" .. shared.cycle
  variables[#variables + 1] = shared.pid_variable()
  local job <close> = native.shell(command, variables)
  if not shared.await(has_ended, job, seconds) then
    shared.fail_hung("a command did not finish within %s: %s", native.show_duration(seconds),
      command)
  end
  local status, output, errors, left_jobs = job:result()
  if left_jobs then
    shared.fail("the command `%s` left a job in the background, which was stopped; a scenario "
      .. "starts what must run on with helper{...}", command:sub(1, 200))
  end
  return status, output, errors
end

local function trimmed(output)
  local size = #output
  while output:byte(size) == 10 do
    size = size - (size > 1 and output:byte(size - 1) == 13 and 2 or 1)
  end
  return output:sub(1, size)
end

function try_shell(command, settings)
  local status, output, errors = shared.run_shell(command_text(command), settings)
  return status, trimmed(output), trimmed(errors)
end

function shell(command, settings)
  local status, output, errors = try_shell(command, settings)
  if status ~= 0 then
    local last_words = (errors ~= "" and errors or output):sub(-300):match("[^\n]*$")
    shared.fail("the command `%s` exited with status %d%s", command_text(command):sub(1, 200),
      status, last_words ~= "" and ": " .. last_words or "")
  end
  return output
end
