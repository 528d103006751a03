-- One group of one feed, as the scripts that read for it see it.
local feed, name, consumer = KEYS[1], ARGV[1], ARGV[2]
local types, is_filtered = {}, ARGV[3] ~= ''
for type in string.gmatch(ARGV[3], '%S+') do types[type] = true end
local SCAN = 1000

local function is_wanted(entry) return not is_filtered or types[entry[2][4]] end

-- Returns the group, which is made at `start` if the partition is newer or a failover lost it.
-- Also returns 'trimmed' or 'lost' if it cannot go on.
local function group_from(start)
  local group = groups_of(feed)[name]
  if not group then
    redis.call('XGROUP', 'CREATE', feed, name, start, 'MKSTREAM')
    group = {handled = start, delivered = start, pending = 0}
  end
  if number_of(group.handled) < number_of(start_id(feed)) then return group, 'trimmed' end
  if standing_of(feed, KEYS[2], group.delivered) == 'lost' then return group, 'lost' end
  return group
end

-- Moves the group past up to SCAN entries, and gives `take` at most `limit` of the wanted types.
-- Returns whether it stopped before the feed's end.
local function scan(group, limit, take)
  local entries, place = redis.call('XRANGE', feed, '(' .. group.delivered, '+', 'COUNT', SCAN)
  for _, entry in ipairs(entries) do
    if is_wanted(entry) then
      if limit == 0 then break end
      limit = limit - 1
      take(entry, place or group.delivered)
    end
    place = entry[1]
  end
  if place then redis.call('XGROUP', 'SETID', feed, name, place) end
  return #entries == SCAN or (#entries > 0 and place ~= entries[#entries][1])
end
