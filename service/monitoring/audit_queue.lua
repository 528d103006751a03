local audits = {}

-- Moves the checkpoint and queues the games from ARGV[4] on, if the checkpoint is still at `start`.
function audits.commit()
  local checkpoint, queue, start, position, now = KEYS[1], KEYS[2], ARGV[1], ARGV[2], ARGV[3]
  if (redis.call('HGET', checkpoint, 'position') or '') ~= start then return 0 end
  for i = 4, #ARGV do redis.call('ZADD', queue, 'NX', now, ARGV[i]) end
  redis.call('HSET', checkpoint, 'position', position, 'time', now)
  return 1
end

-- Returns the newest game that is due, and makes it due again once the claim has run out.
function audits.claim()
  local queue, now, claim = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2])
  local function text(number) return string.format('%.0f', number) end
  -- A game that is due later than any claim could last was queued while a clock was ahead.
  local game = redis.call('ZREVRANGEBYSCORE', queue, ARGV[1], '-inf', 'LIMIT', 0, 1)[1]
    or redis.call('ZRANGEBYSCORE', queue, text(now + 2 * claim), '+inf', 'LIMIT', 0, 1)[1]
  if not game then return false end
  -- A full Redis refuses only a script's first write, and never one that deletes.
  redis.call('ZREM', queue, game)
  redis.call('ZADD', queue, text(now + claim), game)
  return game
end

return audits
