local memory = require('events.redis.memory')
local failures = {}

-- Adds a game to the list with a score unless it is there, and returns its stored score.
function failures.note()
  local list, game, score = KEYS[1], ARGV[1], ARGV[2]
  local stored = redis.call('ZSCORE', list, game)
  if stored then return tonumber(stored) end
  memory.write_even_if_full('ZREM', list)
  redis.call('ZADD', list, score, game)
  return tonumber(score)
end

return failures
