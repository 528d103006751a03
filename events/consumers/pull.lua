-- A consumer's pull from one partition of the feed, for its group.
local ids = require('events.store.entry_ids')
local feeds = require('events.consumers.feed')
local groups = require('events.consumers.groups')
local pending = require('events.consumers.pending')
local pull = {}

local feed, last_trimmed, name, consumer = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
local types, is_filtered = {}, ARGV[3] ~= ''
for type in string.gmatch(ARGV[3], '%S+') do types[type] = true end
local SCAN = 1000

local function is_wanted(entry) return not is_filtered or types[entry[2][4]] end

-- Moves the group past up to SCAN entries, and gives `take` at most `limit` of the wanted types.
-- Returns whether it stopped before the feed's end.
local function scan(group, limit, take)
  local entries, place = redis.call('XRANGE', feed, '(' .. group.delivered, '+', 'COUNT', SCAN)
  for _, entry in ipairs(entries) do
    if is_wanted(entry) then
      if limit == 0 then break end
      limit = limit - 1
      take(place or group.delivered)
    end
    place = entry[1]
  end
  if place then redis.call('XGROUP', 'SETID', feed, name, place) end
  return #entries == SCAN or (#entries > 0 and place ~= entries[#entries][1])
end

-- Acknowledges the entries whose ids are in the text. Done here, it shares the pull's fsync.
local function acknowledge(text)
  local done = {}
  for id in string.gmatch(text, '%S+') do done[#done + 1] = id end
  if #done > 0 and redis.call('XACK', feed, name, unpack(done)) < #done then pending.finish(done) end
end

-- Gives a consumer what is new, and what was not acknowledged in time. The second takes at most
-- half of the room while there is more of the first, so that neither can hold the other up.
-- Returns 'trimmed' or 'lost' if the group cannot go on, and otherwise
-- {whether there may be more, id, attempt, event, id, attempt, event, ...}.
function pull.deliveries()
  local limit, ack_time, now = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
  local max_attempts, most_parked = tonumber(ARGV[7]) or math.huge, tonumber(ARGV[8])

  local function is_to_be_parked(attempts)
    return attempts >= max_attempts and pending.count_parked() < most_parked
  end

  acknowledge(ARGV[9])
  local group = groups.find_or_make(feed, name, '0-0')
  if ids.number_of(group.handled) < ids.number_of(ids.start_id(feed)) then return 'trimmed' end
  if feeds.validity(feed, last_trimmed, group.delivered) == 'lost' then return 'lost' end

  local reply, size, room = {0}, 1, limit
  local function deliver(id, attempt, event)
    reply[size + 1], reply[size + 2], reply[size + 3] = id, attempt, event
    size, room = size + 3, room - 1
  end
  local function deliver_new(count)
    local new = redis.call('XREADGROUP', 'GROUP', name, consumer, 'COUNT', count, 'STREAMS', feed, '>')
    for _, entry in ipairs(new and new[1] and new[1][2] or {}) do deliver(entry[1], 1, entry[2][6]) end
  end

  -- Delivers again until `spare` places are left. With no room, it still parks what has had its
  -- last attempt.
  local function redeliver(spare, nothing_is_new)
    local look_at = limit == 0 and SCAN or room - spare
    -- In a pull of one, they take turns: a newer event is delivered for each attempt.
    local function has_a_place(id, attempts)
      local is_its_turn = ids.number_of(group.delivered) - ids.number_of(id) >= attempts
      return room > spare and (limit > 1 or is_its_turn or nothing_is_new)
    end
    local overdue = group.pending > 0 and redis.call('XPENDING', feed, name, 'IDLE', ack_time, '-', '+', look_at)
    for _, late in ipairs(overdue or {}) do
      local id, attempts = late[1], late[4]
      local entry = redis.call('XRANGE', feed, id, id)[1]
      if is_to_be_parked(attempts) or not is_wanted(entry) then
        if is_wanted(entry) then pending.hold(id, attempts, nil, '', entry[2][6]) end
        redis.call('XACK', feed, name, id)
        reply[1] = 1
      elseif has_a_place(id, attempts) then
        redis.call('XCLAIM', feed, name, consumer, 0, id)
        deliver(id, attempts + 1, entry[2][6])
      end
    end
    -- These were parked once, and have been asked for again.
    for _, id in ipairs(pending.due_ids(now, look_at)) do
      local attempts, _, event = pending.look(id)
      if is_to_be_parked(attempts) then
        pending.hold(id, attempts, nil, '', event)
        reply[1] = 1
      elseif has_a_place(id, attempts) then
        pending.hold(id, attempts + 1, now + ack_time, '', event)
        deliver(id, attempts + 1, event)
      end
    end
  end

  redeliver(math.floor(limit / 2))
  if room > 0 and not is_filtered then
    deliver_new(room)
  elseif room > 0 then
    local more = scan(group, room, function(just_before)
      redis.call('XGROUP', 'SETID', feed, name, just_before)
      deliver_new(1)
    end)
    if more then reply[1] = 1 end
  end
  if room > 0 then redeliver(0, true) end
  return reply
end

return pull
