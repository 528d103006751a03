local heartbeat = {}

-- Notes that a job ran at this time. If it had not for a while, or the time has gone back,
-- a grace period starts. Returns {its start, its end, whether the time may have gone back}.
function heartbeat.beat()
  local key, now, gap, longest = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
  local stored = redis.call('HMGET', key, 'seen', 'since', 'until', 'went_back', 'signed')
  local seen, since, ends = tonumber(stored[1]), tonumber(stored[2]), tonumber(stored[3])
  local went_back = stored[4] == '1'

  if not seen or now < seen - gap then
    since, ends, went_back = now, now + longest, true
  elseif now > seen + gap then
    since, ends = now, math.max(ends, now + math.min(now - seen, longest))
  elseif now < seen + gap / 4 then
    -- A running node of release 2 writes sooner, after a sixth of the gap, and so is always noticed.
    return {since, ends, went_back and 1 or 0}
  end

  -- A full Redis refuses only a script's first write, and never one that deletes.
  if ARGV[4] == '1' then redis.call('HDEL', key, 'seen') end
  local function text(number) return string.format('%.0f', number) end
  -- Release 2 writes `seen` and not `signed`. If the two differ, the last beat was an older node's.
  if seen and stored[1] ~= stored[5] then redis.call('HSET', key, 'older', stored[1]) end
  redis.call('HSET', key, 'seen', text(now), 'signed', text(now), 'since', text(since),
    'until', text(ends), 'went_back', went_back and '1' or '0')
  return {since, ends, went_back and 1 or 0}
end

return heartbeat
