local model = {}

-- Applies writes together with the checkpoint that they lead to, unless someone got there first.
-- Each write is: a command, which key, how many arguments, and the arguments.
function model.commit()
  local old_stamp, new_stamp, cursor, seen = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
  local stamp, broken = unpack(redis.call('HMGET', KEYS[1], 'stamp', 'broken'))
  if broken then return 0 end
  if stamp == new_stamp then return 1 end
  if stamp ~= old_stamp then return 0 end

  -- Redis does not roll a script back. If a write fails, `broken` stays set, and the cursor does not
  -- move. This is also the write that a full Redis refuses.
  local HALFWAY = 'a command failed while it was written'
  redis.call('HSET', KEYS[1], 'stamp', new_stamp, 'broken', HALFWAY)
  local i = 5
  while i <= #ARGV do
    local last = i + 2 + ARGV[i + 2]
    redis.call(ARGV[i], KEYS[tonumber(ARGV[i + 1])], unpack(ARGV, i + 3, last))
    i = last + 1
  end
  redis.call('HSET', KEYS[1], 'cursor', cursor, 'seen', seen)
  if redis.call('HGET', KEYS[1], 'broken') == HALFWAY then redis.call('HDEL', KEYS[1], 'broken') end
  return 1
end

-- Returns the stamp, and the replies to one command on KEYS[2] with each of several lists of arguments.
function model.read()
  local command, length, replies = ARGV[1], tonumber(ARGV[2]), {}
  for i = 3, #ARGV, length do
    replies[#replies + 1] = redis.call(command, KEYS[2], unpack(ARGV, i, i + length - 1))
  end
  return {redis.call('HGET', KEYS[1], 'stamp') or '', replies}
end

-- Reads several ranges of the index at one instant, so a game that changes status is seen once.
function model.ranges()
  local found = {}
  for i = 2, #ARGV, 2 do
    found[#found + 1] = redis.call('ZREVRANGEBYLEX', KEYS[1], ARGV[i], ARGV[i + 1], 'LIMIT', 0, ARGV[1])
  end
  return found
end

return model
