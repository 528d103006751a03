-- Takes deliveries out of a backlog, and returns how many it had.
if redis.call('EXISTS', held) == 0 then return 0 end
redis.call('ZREM', due, unpack(ARGV))
return redis.call('HDEL', held, unpack(ARGV))
