-- A subscription's checkpoint is a consumer group's place in a feed, or a field of a hash.
local groups = require('events.consumers.groups')
local pending = require('events.consumers.pending')
local source, reader = KEYS[1], ARGV[1]
local subscription = {}

-- Makes events pending and moves the checkpoint, unless another worker has moved it.
function subscription.commit()
  local is_feed, old, new, now = ARGV[2] == '1', ARGV[3], ARGV[4], tonumber(ARGV[5])
  local place = is_feed and (groups.of(source)[reader] or {delivered = ''}).delivered
  if (place or redis.call('HGET', source, reader) or old) ~= old then return false end
  -- A failover since the read may have lost the events.
  if is_feed and #ARGV > 5 and not redis.call('XRANGE', source, new, new)[1] then return false end
  for i = 6, #ARGV, 2 do pending.hold(ARGV[i], 0, now, '', ARGV[i + 1]) end
  if is_feed then return redis.call('XGROUP', 'SETID', source, reader, new) end
  redis.call('HSET', source, reader, new)
  return true
end

return subscription
