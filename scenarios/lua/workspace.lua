-- A place of its own for the target: a directory and ports.
local native, _, shared = ...

local text = shared.text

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
