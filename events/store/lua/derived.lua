-- What is worked out from a game's events: its snapshot, and who must look at it next.
local function write_derived(game, time, new_snapshot, deadline)
  redis.call('SET', snapshot, new_snapshot)
  if deadline == '' then
    redis.call('ZREM', deadlines, game)
    redis.call('HDEL', payers, game)
    redis.call('ZADD', ended, time, game)
  else
    redis.call('ZADD', deadlines, deadline, game)
  end
end
