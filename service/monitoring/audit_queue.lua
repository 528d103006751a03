local memory = require('events.redis.memory')
local audits = {}

-- Moves the checkpoint and queues the games from ARGV[4] on, if the checkpoint is still at `start`.
function audits.commit()
  local checkpoint, queue, start, position, now = KEYS[1], KEYS[2], ARGV[1], ARGV[2], ARGV[3]
  if (redis.call('HGET', checkpoint, 'position') or '') ~= start then return 0 end
  for i = 4, #ARGV do redis.call('ZADD', queue, 'NX', now, ARGV[i]) end
  redis.call('HSET', checkpoint, 'position', position, 'time', now)
  return 1
end

-- Returns the newest game that is due, and makes it due again when its claim runs out.
function audits.claim()
  local queue, now, claimed_until, too_late = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
  -- A game that is due later than any claim could last was queued while a clock was ahead.
  local game = redis.call('ZREVRANGEBYSCORE', queue, now, '-inf', 'LIMIT', 0, 1)[1]
    or redis.call('ZRANGEBYSCORE', queue, too_late, '+inf', 'LIMIT', 0, 1)[1]
  if not game then return false end
  memory.write_even_if_full('ZREM', queue)
  redis.call('ZADD', queue, claimed_until, game)
  return game
end

return audits
