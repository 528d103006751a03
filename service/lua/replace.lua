-- Changes an account, unless it has changed since it was read.
-- Returns the record of the request that did so, or false.
local record, seconds, new, old = ARGV[1], ARGV[2], cjson.decode(ARGV[3]), cjson.decode(ARGV[4])

local earlier = redis.call('GET', request)
if earlier then return earlier end
local row = redis.call('HGET', players, old.id)
if row == new.row then return record end
if row ~= old.row then return false end
unlink(old)
return store(new, record, seconds)
