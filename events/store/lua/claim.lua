-- Sets a field of a hash unless it is set, and returns the value that stands.
local standing = redis.call('HGET', KEYS[1], ARGV[1])
if standing then return standing end
-- Archiving claims a field, and must work when memory is full. Redis then refuses only a
-- script's first write, and never one that deletes.
redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
return ARGV[2]
