-- Raises a number in a hash, and returns the number that stands.
local standing = tonumber(redis.call('HGET', KEYS[1], ARGV[1]) or 1)
if standing >= tonumber(ARGV[2]) then return standing end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
return tonumber(ARGV[2])
