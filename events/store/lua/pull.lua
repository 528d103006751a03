-- Gives a consumer what was not acknowledged in time, and then what is new.
-- Returns 'trimmed' or 'lost' if the group cannot go on, and otherwise {{id, attempt, event}, ...}.
local feed, name, consumer, limit, idle = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]

local group = groups_of(feed)[name]
if not group then
  -- The partition is newer than the group, or a failover lost the group.
  redis.call('XGROUP', 'CREATE', feed, name, '0-0', 'MKSTREAM')
  group = {handled = '0-0', delivered = '0-0'}
end
if number_of(group.handled) < number_of(start_id(feed)) then return 'trimmed' end
if standing_of(feed, KEYS[2], group.delivered) == 'lost' then return 'lost' end

local deliveries = {}
for _, late in ipairs(redis.call('XPENDING', feed, name, 'IDLE', idle, '-', '+', limit)) do
  local entry = redis.call('XCLAIM', feed, name, consumer, 0, late[1])[1]
  if entry then deliveries[#deliveries + 1] = {entry[1], late[4] + 1, entry[2][6]} end
end
if #deliveries < limit then
  local new = redis.call(
    'XREADGROUP', 'GROUP', name, consumer, 'COUNT', limit - #deliveries, 'STREAMS', feed, '>')
  for _, entry in ipairs(new and new[1] and new[1][2] or {}) do
    deliveries[#deliveries + 1] = {entry[1], 1, entry[2][6]}
  end
end
return deliveries
