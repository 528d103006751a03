-- Gives a consumer what is new, and what was not acknowledged in time. The second takes at most
-- half of the room while there is more of the first, so that neither can hold the other up.
-- Returns 'trimmed' or 'lost' if the group cannot go on, and otherwise
-- {whether there may be more, id, attempt, event, id, attempt, event, ...}.
local limit, ack_time, now = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local max_attempts, most_parked = tonumber(ARGV[7]) or math.huge, tonumber(ARGV[8])

local function is_to_be_parked(attempts)
  return attempts >= max_attempts and redis.call('ZCOUNT', due, whole(PARKED), '+inf') < most_parked
end

local group, why_not = group_from('0-0')
if why_not then return why_not end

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
    local is_its_turn = number_of(group.delivered) - number_of(id) >= attempts
    return room > spare and (limit > 1 or is_its_turn or nothing_is_new)
  end
  local overdue = group.pending > 0 and redis.call('XPENDING', feed, name, 'IDLE', ack_time, '-', '+', look_at)
  for _, late in ipairs(overdue or {}) do
    local id, attempts = late[1], late[4]
    local entry = redis.call('XRANGE', feed, id, id)[1]
    if is_to_be_parked(attempts) or not is_wanted(entry) then
      if is_wanted(entry) then hold(id, attempts, nil, '', entry[2][6]) end
      redis.call('XACK', feed, name, id)
      reply[1] = 1
    elseif has_a_place(id, attempts) then
      redis.call('XCLAIM', feed, name, consumer, 0, id)
      deliver(id, attempts + 1, entry[2][6])
    end
  end
  -- These were parked once, and have been asked for again.
  for _, id in ipairs(due_ids(now, look_at)) do
    local attempts, _, event = look(id)
    if is_to_be_parked(attempts) then
      hold(id, attempts, nil, '', event)
      reply[1] = 1
    elseif has_a_place(id, attempts) then
      hold(id, attempts + 1, now + ack_time, '', event)
      deliver(id, attempts + 1, event)
    end
  end
end

redeliver(math.floor(limit / 2))
if room > 0 and not is_filtered then
  deliver_new(room)
elseif room > 0 then
  local more = scan(group, room, function(_, just_before)
    redis.call('XGROUP', 'SETID', feed, name, just_before)
    deliver_new(1)
  end)
  if more then reply[1] = 1 end
end
if room > 0 then redeliver(0, true) end
return reply
