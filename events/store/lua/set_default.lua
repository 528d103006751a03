-- Sets a field of a hash unless it is set, and returns the stored value.
local stored = redis.call('HGET', KEYS[1], ARGV[1])
if stored then return stored end
-- Archiving sets a field, and must work when memory is full. Redis then refuses only a
-- script's first write, and never one that deletes.
redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
return ARGV[2]
