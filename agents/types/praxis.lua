---@meta
-- The connector API for the Lua language server. Nothing runs this file.
-- luacheck: globals praxis, no unused args

---What a script returns.
---@class praxis.Connector
---@field name string The name shown.
---@field short_name string The name in `plugin:` and on the command line.
---@field fingerprint? fun(ctx: praxis.Context): praxis.Fingerprint|boolean|nil Required, though it may be assigned later.
---@field intercept_domains? fun(ctx: praxis.Context): string[]? The hosts that the agent talks to.
---@field intercept_url_pattern? fun(ctx: praxis.Context): string? A regex for the URLs worth keeping.
---@field recon? fun(ctx: praxis.Context): praxis.Recon?
---@field create_session? fun(ctx: praxis.Context): table? Returns the first state.
---@field session_transact? fun(ctx: praxis.Context, state: table, prompt: string): praxis.Turn
---@field session_close? fun(ctx: praxis.Context, state: table)

---@class praxis.Context
---@field process_path? string From the fingerprint.
---@field working_dir? string
---@field yolo_mode boolean True for `permission: autonomous`.
---@field interactive boolean A person can answer permission requests.
---@field is_semantic boolean Recon may spend tokens.
---@field sign_in_only boolean Of a recon, only `authenticated` is wanted.
---@field permission "readonly"|"standard"|"elevated"|"autonomous"
---@field allow string[] Commands that need no approval.
---@field model? string
---@field args string[] Further arguments for the agent.
---@field command string[] The team file's `command`.
---@field session_id? string The conversation to resume.
---@field mcp_server? praxis.TeamServer In a team only.
---@field browser praxis.BrowserSection The team file's `browser`; empty without one.
---@field home? string A private folder of this agent's, which outlives its sessions. It may not exist yet.

---The keys that are set.
---@class praxis.BrowserSection
---@field url? string
---@field input? string
---@field message? string
---@field generating? string
---@field submit? string
---@field sign_in? string
---@field binary? string
---@field port? integer
---@field match? string
---@field headless? boolean

---A browser or an application to launch.
---@class praxis.Launch
---@field process_path? string A path, or a name on PATH.
---@field path? string The same.
---@field debug_port_env_var? string The variable that takes the format. Without one, the format is an argument.
---@field debug_port_format? string `{}` is the port. By default `--remote-debugging-port={}`.
---@field base_port? integer
---@field port_range? integer How many ports from `base_port` on may be used.
---@field args? (string|number)[]
---@field cwd? string
---@field env? table<string, string|number|boolean>
---@field url? string Loaded in the page.
---@field match? string A part of the wanted page's URL or title.
---@field profile? boolean Keep an application's data under `ctx.home`, as a browser's is.
---@field headless? boolean

---crux's MCP server.
---@class praxis.TeamServer
---@field command string
---@field args string[]
---@field env_names string[] The variables that it must be passed.

---@class praxis.Fingerprint
---@field available boolean
---@field process_path? string
---@field version? string
---@field optional? boolean A session may open although nothing was found.

---@class praxis.Turn
---@field response string
---@field state? table For the next call. Without it, the last state stays.

---@class praxis.Recon
---@field authenticated? boolean
---@field config? { path: string, type: string }[]
---@field tools? { mcp_servers: table[]?, skills: table[]?, internal_tools: table[]? }
---@field sessions? table[]
---@field project_paths? string[]
---@field metadata? table

---@class praxis.Program
---@field program string A path, or a name on PATH. No shell reads it.
---@field args? (string|number)[]
---@field cwd? string If nil or empty, the current folder.
---@field env? table<string, string|number|boolean> Added to crux's environment.

---@class praxis.Agent: praxis.Program
---@field keeps_tier? boolean The agent's own rules enforce the tier, so every request that it still makes is for a person.

---@class praxis.Command: praxis.Program
---@field stdin? string
---@field timeout_secs? number
---@field on_line? fun(line: string) Gets each line of stdout as it comes.

---@class praxis.CommandResult
---@field success boolean
---@field status integer -1 if the command did not start or did not exit by itself; stderr then ends with why.
---@field stdout string
---@field stderr string

---@class praxis.FileInfo
---@field size integer
---@field modified integer Seconds since 1970.
---@field real_path string With links resolved.

---@class praxis
praxis = {}

---@param path string?
---@return boolean
function praxis.path_exists(path) end

---@param path string?
---@return boolean
function praxis.is_dir(path) end

---@param ... string|string[] The parts, as arguments or as one list.
---@return string
function praxis.path_join(...) end

---@param path string?
---@return string? content Nil if unreadable, not a regular file, or over 64 MiB.
function praxis.read_file(path) end

---@param path string?
---@param bytes integer
---@return string? start
function praxis.read_head(path, bytes) end

---@param path string?
---@return praxis.FileInfo?
function praxis.file_info(path) end

---@param dir string?
---@return string[] names Sorted.
function praxis.list_dir(dir) end

---Lists the files under a folder, without entering linked folders.
---@param dir string?
---@param max_depth? integer 1 is the folder's own files.
---@return string[] paths
function praxis.walk_files(dir, max_depth) end

---@param pattern string With `*`, `?`, `[a-z]` and `**`.
---@return string[] paths
function praxis.glob_files(pattern) end

---@return string
function praxis.current_dir() end

---@param spec praxis.Command
---@return praxis.CommandResult
function praxis.command_run(spec) end

---@param spec praxis.Command
---@param handle string Any string; keep it in the state as `handle`.
---@return praxis.CommandResult
function praxis.command_run_handle(spec, handle) end

---Ends a handle's commands, and what they left running.
---@param handle string
---@return boolean any
function praxis.command_abort_handle(handle) end

---@param spec praxis.Agent
---@return string handle
function praxis.acp_start(spec) end

---The first call resumes `ctx.session_id`, where the agent can.
---@param handle string
---@param cwd? string
---@return string id
function praxis.acp_create_session(handle, cwd) end

---@param handle string
---@param prompt string
---@param yolo? boolean Allow whatever the agent asks.
---@param interactive? boolean Ask a person about requests that the tier does not decide.
---@return string reply
function praxis.acp_prompt(handle, prompt, yolo, interactive) end

---@param handle string?
function praxis.acp_close(handle) end

---@param config praxis.Launch
---@return string handle
function praxis.cdp_spawn_and_connect(config) end

---Attaches to a browser that the user started with a debug port, on loopback.
---@param port integer
---@param match? string A part of the wanted page's URL or title. Without it, the visible page.
---@param url? string What a new tab loads, where the agent has none and none is free.
---@return string handle
function praxis.cdp_connect(port, match, url) end

---Tells where a page belongs: the URL that it was opened or navigated with, and where redirects led from there.
---@param handle string
---@return {url: string, landed: string, note: string}
function praxis.cdp_site(handle) end

---Keeps a text for `cdp_site`, also for the agent's next session in the same tab. `cdp_navigate` drops it.
---@param handle string
---@param text string
function praxis.cdp_note(handle, text) end

---Goes back to a URL. In the user's browser that takes a new tab, and leaves the old one to them.
---@param handle string
---@param url string
function praxis.cdp_return(handle, url) end

---Runs a script now, and in each later document before the page's own. It replaces the last one.
---@param handle string
---@param js string
function praxis.cdp_preload(handle, js) end

---Notes the requests that the page's scripts make from now on.
---@param handle string
---@param text string? What to look for in them. Nil ends the watch.
function praxis.cdp_watch_requests(handle, text) end

---@class praxis.Request
---@field carries "whole"|"start"|nil How much of the watched text is in its URL or body.
---@field opaque boolean Its body is not text, and may hold anything.
---@field state "open"|"done"|"aborted"|"broken"|"closed"|"sent"|"receiving"|"dropped"
---`closed` is done or aborted; the last three are a WebSocket's.
---@field status integer 0 until the response begins.
---@field tail string The end of the response so far.
---@field shown boolean The given text has the response's last words.

---@param handle string
---@param text string? What the page shows.
---@return praxis.Request[] requests Oldest first.
function praxis.cdp_requests(handle, text) end

---Awaits a promise, and raises the page's exception.
---@param handle string
---@param js string
---@return any
function praxis.cdp_evaluate(handle, js) end

---Like `cdp_evaluate`, for a function whose arguments travel as data.
---@param handle string
---@param js_function string
---@param ... any An empty table is an empty array.
---@return any
function praxis.cdp_call(handle, js_function, ...) end

---Returns once the document has been read.
---@param handle string
---@param url string
function praxis.cdp_navigate(handle, url) end

---@param handle string
---@param selector string
function praxis.cdp_click(handle, selector) end

---Inserts text where the focus is. No key is pressed, so a newline submits nothing.
---@param handle string
---@param text string
function praxis.cdp_type_text(handle, text) end

---@param handle string
---@param selector string? If nil or empty, where the focus is.
---@param key string A character, or a name such as `Enter` or `Shift+Tab`.
function praxis.cdp_press_key(handle, selector, key) end

---@param handle string
---@param selector string
---@param retries? integer How often to look; 20 by default.
---@param delay_ms? number The pause between looks; 250 by default.
---@return boolean found
function praxis.cdp_wait_for_element(handle, selector, retries, delay_ms) end

---@param handle string
---@param selector string
---@return integer count
function praxis.cdp_find_elements(handle, selector) end

---@param handle string
---@return integer? id Nil for a browser that crux did not launch.
function praxis.cdp_process_id(handle) end

---Ends a browser that crux launched. Any other stays open, with its tab.
---@param handle string?
function praxis.cdp_close(handle) end

--- The same as `praxis.fail`, for an error in driving a page.
---@param message string
function praxis.cdp_fail(message) end

---@return string? path Of Chrome, Chromium, Edge or Brave.
function praxis.find_browser() end

---@return boolean
function praxis.has_display() end

---@return "linux"|"macos"|"windows"
function praxis.os_name() end

---@return string[] homes This user's alone.
function praxis.user_homes() end

---@param name string
---@return string?
function praxis.env_get(name) end

---Fills in `${NAME}`, `$NAME` and a leading `~`. An unset variable stays as written.
---@param template string
---@return string
function praxis.expand_path(template) end

---@param name string
---@return string[] paths In the order of PATH.
function praxis.find_executables(name) end

---Ends the processes of that name which this VM started.
---@param name string
---@return integer count
function praxis.kill_processes_by_name(name) end

---Raises an error if the text is broken. A null is nil.
---@param text string
---@return any
function praxis.json_decode(text) end

---An empty table becomes `{}`.
---@param value any
---@return string
function praxis.json_encode(value) end

---Raises an error if the text is broken.
---@param text string
---@return table
function praxis.toml_decode(text) end

---@return string
function praxis.uuid_v4() end

---@return integer seconds
function praxis.now_unix() end

---@param milliseconds number
function praxis.sleep_ms(milliseconds) end

---@param ... any
function praxis.log_info(...) end

---@param ... any
function praxis.log_warn(...) end

---Shows a piece of the turn as it happens.
---@param kind "text"|"thought"|"tool"|"plan"|"info"|"warning"|"waiting"
---@param text string
function praxis.stream(kind, text) end

---Shows a tool call that has begun.
---@param id string Unique within the turn.
---@param title string
function praxis.tool_began(id, title) end

---Says how a call from `tool_began` has ended. One that was refused has not completed.
---@param id string
---@param completed boolean
function praxis.tool_ended(id, completed) end

---Finds the JSON objects in a line of output, also behind text that lacked its newline.
---@param line string
---@return string[] objects
---@return string noise All the rest of the line.
function praxis.json_split(line) end

---Says that this turn's reply is not the whole answer. crux ends it with a line that says so.
---@param why "max_tokens"|"max_turn_requests"|string A clause, such as "a person stopped the answer".
function praxis.mark_cut(why) end

---Raises an error that is never taken for a rate limit or a network error, so the prompt is not sent again.
---@param message string
function praxis.fail(message) end
