local ids = require('events.store.entry_ids')
local groups = require('events.consumers.groups')
local retention = {}

-- Drops the oldest entries of a feed, at most `step` of them, and returns how many.
function retention.trim()
  local feed, last_trimmed, ages, old_before = KEYS[1], KEYS[2], KEYS[3], ARGV[1]
  local cap, reader, step = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
  local now, spacing = tonumber(ARGV[5]), tonumber(ARGV[6])
  local length = redis.call('XLEN', feed)
  local start_at = ids.start_id(feed)
  local start, drop = ids.number_of(start_at), 0

  -- Asked to search backwards from before its first entry, Redis walks the whole stream.
  if length > 0 and tonumber(string.match(start_at, '^%d+')) <= tonumber(old_before) then
    local newest_old = redis.call('XREVRANGE', feed, old_before, '-', 'COUNT', 1)[1]
    if newest_old then drop = ids.number_of(newest_old[1]) - start end
  end

  -- Once a clock has been ahead, ids are in the future and no longer tell an entry's age.
  -- So `ages` notes, now and then, which number the feed had reached at what time.
  local function noted_by(time)
    local note = redis.call('ZREVRANGEBYSCORE', ages, time, '-inf', 'WITHSCORES', 'LIMIT', 0, 1)
    return tonumber(note[1]), note[2]
  end
  local last = ids.last_id(feed)
  if length > 0 and ids.is_ahead(last, now) then
    local _, noted_at = noted_by(ARGV[5])
    if not noted_at or now - tonumber(noted_at) >= spacing then
      redis.call('ZREMRANGEBYSCORE', ages, string.format('%.0f', now + ids.AHEAD), '+inf')
      redis.call('ZADD', ages, 'LT', ARGV[5], string.match(last, '%d+$'))
    end
  end
  local old_number, noted_at = noted_by(old_before)
  if old_number then
    drop = math.max(drop, old_number - start)
    redis.call('ZREMRANGEBYSCORE', ages, '-inf', old_number > start and '(' .. noted_at or noted_at)
  end

  -- A tenth of the cap is left as room for a group that starts at the oldest entry.
  drop = math.max(drop, length - cap + math.floor(cap / 10))

  -- Whoever has been passed already must catch up another way, and holds nothing back.
  local function spare_after(number)
    if number >= start then drop = math.min(drop, number - start) end
  end
  spare_after(reader)
  for _, group in pairs(groups.of(feed)) do spare_after(ids.number_of(group.handled)) end

  drop = math.min(math.max(drop, length - cap), step, length)
  if drop <= 0 then return 0 end
  redis.call('XTRIM', feed, 'MAXLEN', length - drop + 1)
  redis.call('SET', last_trimmed, redis.call('XRANGE', feed, '-', '+', 'COUNT', 1)[1][1])
  redis.call('XTRIM', feed, 'MAXLEN', length - drop)
  return drop
end

return retention
