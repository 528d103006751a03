-- Adds entries of the journal to a backlog and moves its reader's place, unless another has.
local places, name, old, new, now = KEYS[1], ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
if (redis.call('HGET', places, name) or '') ~= old then return end
for i = 5, #ARGV, 2 do hold(ARGV[i], 0, now, '', ARGV[i + 1]) end
redis.call('HSET', places, name, new)
