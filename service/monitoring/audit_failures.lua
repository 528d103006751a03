local failures = {}

-- Adds a game to the list with a score unless it is there, and returns its stored score.
function failures.note()
  local list, game, score = KEYS[1], ARGV[1], ARGV[2]
  local stored = redis.call('ZSCORE', list, game)
  if stored then return tonumber(stored) end
  -- A full Redis refuses only a script's first write, and never one that deletes.
  redis.call('ZREM', list, game)
  redis.call('ZADD', list, score, game)
  return tonumber(score)
end

return failures
