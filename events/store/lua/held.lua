-- Returns {id, score, attempts, error, event} for each delivery with a score in a range.
local reply, found = {}, redis.call('ZRANGEBYSCORE', due, ARGV[1], ARGV[2], 'WITHSCORES', 'LIMIT', 0, ARGV[3])
for i = 1, #found, 2 do
  local attempts, error, event = look(found[i])
  reply[#reply + 1] = {found[i], tonumber(found[i + 1]), attempts, error, event}
end
return reply
