-- Raises a number in a hash, and returns the stored number.
local stored = tonumber(redis.call('HGET', KEYS[1], ARGV[1]) or 1)
if stored >= tonumber(ARGV[2]) then return stored end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
return tonumber(ARGV[2])
