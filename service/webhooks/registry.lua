local registry = {}

-- Holds a place for a webhook's name until a time. Returns false if all places are taken or held.
function registry.reserve()
  local webhooks, reserved = KEYS[1], KEYS[2]
  local name, most, now, till = ARGV[1], tonumber(ARGV[2]), ARGV[3], ARGV[4]
  local taken = redis.call('HLEN', webhooks)
  for _, other in ipairs(redis.call('ZRANGEBYSCORE', reserved, '(' .. now, '+inf')) do
    if other ~= name and redis.call('HEXISTS', webhooks, other) == 0 then taken = taken + 1 end
  end
  if taken >= most and redis.call('HEXISTS', webhooks, name) == 0 then return false end
  redis.call('ZADD', reserved, till, name)
  redis.call('ZREMRANGEBYSCORE', reserved, '-inf', now)
  return true
end

return registry
