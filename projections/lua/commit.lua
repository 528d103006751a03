-- Applies changes together with the checkpoint that they lead to, unless someone got there first.
-- Each change is: a command, which key, how many arguments, and the arguments.
local old_stamp, new_stamp, cursor = ARGV[1], ARGV[2], ARGV[3]
local stamp = redis.call('HGET', KEYS[1], 'stamp') or ''
if stamp == new_stamp then return 1 end
if stamp ~= old_stamp then return 0 end

-- First, because it is the write that a full Redis refuses.
redis.call('HSET', KEYS[1], 'stamp', new_stamp, 'cursor', cursor)
local i = 4
while i <= #ARGV do
  local last = i + 2 + ARGV[i + 2]
  redis.call(ARGV[i], KEYS[tonumber(ARGV[i + 1])], unpack(ARGV, i + 3, last))
  i = last + 1
end
return 1
