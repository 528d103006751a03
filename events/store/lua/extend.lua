-- Puts a delivery off until a time, unless it has gone or is due later already.
local id, time = ARGV[1], ARGV[2]
local before = redis.call('ZSCORE', due, id)
if before then schedule(id, math.max(tonumber(before), tonumber(time))) end
