-- Applies changes together with the checkpoint that they lead to, unless someone got there first.
-- Each change is: a command, which key, how many arguments, and the arguments.
local old_stamp, new_stamp, cursor, seen = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local stamp, torn = unpack(redis.call('HMGET', KEYS[1], 'stamp', 'torn'))
if torn then return 0 end
if stamp == new_stamp then return 1 end
if (stamp or '') ~= old_stamp then return 0 end

-- Redis does not roll a script back. If a change fails, `torn` stays set, and the cursor does not
-- move. This is also the write that a full Redis refuses.
redis.call('HSET', KEYS[1], 'stamp', new_stamp, 'torn', 1)
local i = 5
while i <= #ARGV do
  local last = i + 2 + ARGV[i + 2]
  redis.call(ARGV[i], KEYS[tonumber(ARGV[i + 1])], unpack(ARGV, i + 3, last))
  i = last + 1
end
redis.call('HSET', KEYS[1], 'cursor', cursor, 'seen', seen)
redis.call('HDEL', KEYS[1], 'torn')
return 1
