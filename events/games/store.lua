local games = {}

-- Drops a game that the archive now holds, unless a name was erased since it was copied.
-- It only deletes, so it works when memory is full.
function games.remove()
  local stream, people, snapshot, ended = unpack(KEYS)
  local game, people_count = ARGV[1], tonumber(ARGV[2])
  if redis.call('EXISTS', stream) == 1 and redis.call('HLEN', people) ~= people_count then return 0 end
  redis.call('DEL', stream, people, snapshot)
  redis.call('ZREM', ended, game)
  return 1
end

return games
