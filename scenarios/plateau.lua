---@meta
-- What a plateau scenario can call, for the Lua language server. Add this file's folder to
-- "workspace.library" in .luarc.json. Patterns are POSIX extended, not Lua's.

---@alias plateau.Duration number|string Seconds, or text such as "250ms" or "1h30m"
---@alias plateau.Command string|(string|number)[] Shell code, or a program and its arguments

---@class plateau.Launch
---@field [integer] string|number The program and its arguments
---@field env? table<string, string|number>
---@field directory? string
---@field pty? boolean
---@field role? string For target.launch. Programs of one role are judged together

---@class plateau.Program
---@field send fun(self, line: string|number)
---@field write fun(self, bytes: string)
---@field expect fun(self, pattern: string, timeout?: plateau.Duration): string
---@field try_expect fun(self, pattern: string, timeout?: plateau.Duration): string?
---@field discard fun(self)
---@field fail_on fun(self, pattern: string)
---@field signal fun(self, signal: string|integer)
---@field pid fun(self): integer
---@field stop fun(self)
---@field window plateau.Window

target = {}

---Starts the target, or a further program to measure. A command after `--` takes the place of the
---first word.
---@param launch plateau.Launch
---@return plateau.Program
function target.launch(launch) end

---Starts a program that runs on, and is not measured.
---@param launch plateau.Launch
---@return plateau.Program
function helper(launch) end

---Ends the target's process tree, and waits for that.
function target.stop() end

---@return integer
function target.pid() end

---Types a line.
---@param line string|number
function target.send(line) end

---Writes bytes, without a line end.
---@param bytes string
function target.write(bytes) end

---Consumes output up to a matching line. Returns the captures, or the line if there are none.
---@param pattern string
---@param timeout? plateau.Duration
---@return string ...
function target.expect(pattern, timeout) end

---Like `target.expect`, but returns nil and consumes nothing when time runs out.
---@param pattern string
---@param timeout? plateau.Duration
---@return string? ...
function target.try_expect(pattern, timeout) end

---Forgets the lines that have come so far.
function target.discard() end

---From now on, a matching line ends the run as an error.
---@param pattern string
function target.fail_on(pattern) end

---Signals the launched process alone.
---@param signal string|integer "HUP", "SIGHUP" or 1
function target.signal(signal) end

---@class plateau.Window
window = {}

---Waits until the window takes input, and gives it the focus.
---@param timeout? plateau.Duration
function window.wait(timeout) end

---@param key string "F9", "Return" or "ctrl+n"
function window.key(key) end

---@param text string
function window.type(text) end

---@param x number From the window's left edge
---@param y number From its top
---@param button? "left"|"middle"|"right"
function window.click(x, y, button) end

---Puts a picture of the window into the HTML report.
---@param label? string
function window.screenshot(label) end

---@param duration plateau.Duration
function sleep(duration) end

---Ends the run early, with a verdict.
---@param reason? string
function stop(reason) end

---Returns the captures, or the text if there are none, or nil.
---@param text string
---@param pattern string
---@return string? ...
function match(text, pattern) end

---The value of `--param NAME=VALUE`, in the type of its default. With no default it is required.
---@generic T
---@param name string
---@param default? T
---@return T
function param(name, default) end

---The run's private directory, or a path in it.
---@param name? string
---@return string
function private_path(name) end

---Writes a file in the private directory.
---@param name string
---@param contents string
---@return string path
function private_file(name, contents) end

---A port of 127.0.0.1 that is free for TCP and UDP.
---@return integer
function free_port() end

---Names this cycle's level.
---@param name string|number
function level(name) end

---Names what happens from now on, such as "load" or "play".
---@param name string
function phase(name) end

---Makes this a control cycle, in which the target is left alone.
---@param duration plateau.Duration
function idle(duration) end

---Sets the series gauge/NAME.
---@param name string
---@param value number|string
---@param options? { unit?: "count"|"bytes"|"percent", decides?: boolean }
function gauge(name, value, options) end

---@param label string
function mark(label) end

---Takes a snapshot for `plateau diff`, and waits for it.
---@param label string
function snapshot(label) end

---@class plateau.ShellOptions
---@field env? table<string, string|number>
---@field timeout? plateau.Duration

---Runs a command, which must succeed.
---@param command plateau.Command
---@param options? plateau.ShellOptions
---@return string output
function shell(command, options) end

---@param command plateau.Command
---@param options? plateau.ShellOptions
---@return integer status
---@return string output
---@return string errors
function try_shell(command, options) end

---@class plateau.Connection
local Connection = {}

---Connects, trying again until the other side listens.
---@param address string|integer A port, "host:port", or the path of a unix socket
---@param options? { timeout?: plateau.Duration, line_end?: string }
---@return plateau.Connection
function connect(address, options) end

---@param line string
function Connection:send(line) end

---@param bytes string
function Connection:write(bytes) end

---Sends a value as one line of JSON.
---@param value any
function Connection:send_json(value) end

---@param size? integer Exactly this many bytes; else whatever comes first
---@param timeout? plateau.Duration
---@return string
function Connection:read(size, timeout) end

---@param timeout? plateau.Duration
---@return string
function Connection:read_line(timeout) end

---Like `target.expect`.
---@param pattern string
---@param timeout? plateau.Duration
---@return string ...
function Connection:expect(pattern, timeout) end

---Consumes lines up to a JSON value that has these fields, or passes this test.
---@param wanted? table|fun(value: any): any
---@param timeout? plateau.Duration
---@return any
function Connection:expect_json(wanted, timeout) end

function Connection:close() end

---@class plateau.Udp
local Udp = {}

---@param address string|integer A port, or "host:port"
---@return plateau.Udp
function udp(address) end

---@param bytes string
function Udp:send(bytes) end

---@param timeout? plateau.Duration
---@return string
function Udp:receive(timeout) end

---@param timeout? plateau.Duration
---@return string?
function Udp:try_receive(timeout) end

function Udp:close() end

---@class plateau.Request
---@field headers? table<string, string|number>
---@field body? string
---@field json? any
---@field timeout? plateau.Duration
---@field any_status? boolean Else a status of 400 or more is an error

---@class plateau.Response
---@field status integer
---@field headers table<string, string> By name in lower case
---@field body string

http = {}

---@param method string
---@param url string
---@param request? plateau.Request
---@return plateau.Response
function http.request(method, url, request) end

---@param url string
---@param request? plateau.Request
---@return plateau.Response
function http.get(url, request) end

---@param url string
---@param request? plateau.Request
---@return plateau.Response
function http.post(url, request) end

json = {}

---@type lightuserdata
json.null = nil

---@param value any
---@return string
function json.encode(value) end

---@param text string
---@return any
function json.decode(text) end

---Marks a table as a list, so that it is written as [] when empty.
---@param list? table
---@return table
function json.array(list) end
