-- Counts units against an address's minute. Returns 0, or the milliseconds to wait when refused.
local key, units, limit, refusable = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3] == '1'
if refusable and tonumber(redis.call('GET', key) or 0) >= limit then
  return math.max(redis.call('PTTL', key), 1)
end
if units > 0 and redis.call('INCRBY', key, units) == units then redis.call('EXPIRE', key, 60) end
return 0
