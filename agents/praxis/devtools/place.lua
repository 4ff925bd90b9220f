-- Keeps an agent on its own site, and in its own conversation there.

local input = require("praxis.devtools.input")
local watch = require("praxis.devtools.watch")

local place = {}

-- All durations are in seconds.

--- How long the list of messages must stay unchanged to count as loaded.
local LOAD_DELAY = 0.3
--- How long the list must stay unchanged to show that a new address is the same conversation. A page that
--- switches conversations may change its address before its messages.
local RENAME_DELAY = 1
--- How long a conversation's messages may take to load after crux has returned to it.
local HISTORY_TIMEOUT = 5

---@class devtools.Place
---@field site string the URL that the script asked for
---@field origin string? where the input was then found
---@field address string the conversation's URL
---@field keys string the keys of its last messages, or "" before its first turn
---@field named boolean? its first turn has given it an address

---@type table<string, devtools.Place>
local places = {}

---@param url string
---@return string
function place.origin(url)
  return url:match("^[^/]*//[^/?#]*") or url
end

--- Returns a URL without its query and fragment, which may hold a secret.
---@param url string
---@return string
function place.shown(url)
  return (url:gsub("[?#].*", ""))
end

---@param handle string
function place.forget(handle)
  places[handle] = nil
  watch.forget(handle)
end

---@param handle string
---@param adapter praxis.Adapter
---@param url string
local function go_back(handle, adapter, url)
  praxis.stream("warning", "The tab has left the agent's conversation, so crux goes back to " .. place.shown(url) .. ".")
  praxis.cdp_return(handle, url)
  watch.forget(handle)
  watch.start(handle, adapter)
end

--- Waits until the address and the messages have not changed for `seconds`.
---@param handle string
---@param here devtools.Place
---@param seconds number
---@return devtools.Status
local function await_stable(handle, here, seconds)
  local status = {}
  local changed_at = 0
  input.wait(function(waited)
    local now = watch.status(handle, { known = here.keys })
    if now.address ~= status.address or now.keys ~= status.keys then
      changed_at = waited
    end
    status = now
    return waited - changed_at < seconds and "" or nil
  end)
  return status
end

--- Records which conversation is the agent's, in a note that its next session can read too.
---@param handle string
---@param here devtools.Place
---@param address string
---@param keys string
local function save_place(handle, here, address, keys)
  if address ~= here.address or keys ~= here.keys then
    here.address = address
    here.keys = keys
    praxis.cdp_note(handle, praxis.json_encode(here))
  end
end

--- Finds the origin at which the site shows its input. That may be where its URL redirects to, but not where a
--- person has navigated since.
---@param handle string
---@param adapter praxis.Adapter
---@param limit number for how many seconds the input may be missing
function place.bind(handle, adapter, limit)
  local site = praxis.cdp_site(handle)
  local here = { site = site.url, address = site.url, keys = "" }
  watch.start(handle, adapter)
  local function await_site()
    input.await(handle, adapter, limit, { origin = site.url ~= "" and place.origin(site.url) or nil, anywhere = true })
    here.address = await_stable(handle, here, adapter.keeps_conversation and LOAD_DELAY or 0).address
    here.origin = place.origin(here.address)
  end
  await_site()
  if adapter.keeps_conversation and site.note ~= "" then
    -- Trust the saved note, since the tab may now show a person's conversation.
    places[handle] = praxis.json_decode(site.note)
    return
  end
  if site.url:find("^https?:") and here.origin ~= place.origin(site.url) and here.origin ~= place.origin(site.landed) then
    go_back(handle, adapter, site.url)
    await_site()
  end
  places[handle] = here
  praxis.cdp_note(handle, praxis.json_encode(here))
end

--- Returns whether the page shows the agent's conversation. If that conversation has a new address, this saves
--- it.
---@param handle string
---@param adapter praxis.Adapter
---@param here devtools.Place
---@return boolean
local function check_place(handle, adapter, here)
  local status = watch.status(handle, { known = here.keys })
  if place.origin(status.address) ~= here.origin then
    return false
  elseif not adapter.keeps_conversation then
    return true
  end
  if status.address == here.address then
    return status.familiar or status.keys == "" or here.keys == ""
  elseif not status.same then
    return false
  end
  local later = await_stable(handle, here, RENAME_DELAY)
  local renamed = later.address == status.address and later.keys == status.keys and input.look(handle, adapter).found
  if renamed then
    save_place(handle, here, later.address, later.keys)
  end
  return renamed
end

--- Checks the page after crux has returned to the conversation's address, and fails the turn if the
--- conversation is not there.
---@param handle string
---@param here devtools.Place
local function check_after_return(handle, here)
  local status
  input.wait(function(waited)
    status = watch.status(handle, { known = here.keys })
    return here.keys ~= "" and not status.familiar and waited < HISTORY_TIMEOUT and "" or nil
  end)
  local old_address = here.address
  local missing = here.keys ~= "" and not status.familiar
  if place.origin(status.address) ~= here.origin or missing and status.keys ~= "" then
    praxis.fail(("the tab shows another conversation, and %s does not lead back to the agent's, so the prompt was not sent; "
      .. "choose it there, or %s to begin a new one")
      :format(place.shown(old_address), praxis.cdp_process_id(handle) and "restart the agent" or "close the tab"))
  end
  save_place(handle, here, status.address, status.keys)
  if missing and status.address ~= old_address then
    praxis.fail(("the agent's conversation at %s is gone, so the prompt was not sent; the next one begins a new conversation")
      :format(place.shown(old_address)))
  end
end

--- Tells whether a person is busy with the tab: with a draft, or with a sign-in in their own browser.
---@param handle string
---@param adapter praxis.Adapter
---@param here devtools.Place
---@return boolean
local function is_in_use(handle, adapter, here)
  local page = input.look(handle, adapter, { origin = here.origin })
  return page.found and page.text ~= "" or page.is_sign_in and not praxis.cdp_process_id(handle)
end

--- Returns once the page shows the agent's conversation, with an empty input.
---@param handle string
---@param adapter praxis.Adapter
---@return devtools.Place
function place.enter(handle, adapter)
  watch.start(handle, adapter)
  if not places[handle] or places[handle].site ~= praxis.cdp_site(handle).url then
    place.bind(handle, adapter, input.limit(adapter))
  end
  local here = places[handle]
  while true do
    local has_left = not check_place(handle, adapter, here) and not is_in_use(handle, adapter, here)
    if has_left then
      go_back(handle, adapter, here.address)
    end
    -- If a person acted, or signed in, the tab may now be anywhere.
    local person_acted = input.await_empty(handle, adapter, here.origin)
    if has_left and not person_acted and adapter.keeps_conversation then
      check_after_return(handle, here)
      return here
    elseif check_place(handle, adapter, here) then
      return here
    end
  end
end

--- Tells whether the page is still the one that `enter` found.
---@param handle string
---@param adapter praxis.Adapter
---@return boolean
function place.holds(handle, adapter)
  return check_place(handle, adapter, places[handle])
end

--- Saves the address and messages of the turn in progress. Sites give a conversation its address at the first
--- prompt. A later change of address is left to the next turn, which has time to verify it.
---@param handle string
---@param view devtools.View
---@param first boolean
function place.note(handle, view, first)
  local here = places[handle]
  local got_address = first and not here.named and view.address ~= here.address
  here.named = here.named or got_address
  save_place(handle, here, got_address and view.address or here.address, view.keys)
end

return place
