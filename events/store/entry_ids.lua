-- The ids of streams' entries.
local ids = {}

-- A feed entry's id is <milliseconds>-<number>, and the numbers count up with no gap.
function ids.number_of(id)
  return tonumber(string.match(id, '%d+$'))
end

-- A position just before an entry is written with that entry's milliseconds.
function ids.just_before(id)
  return string.match(id, '^%d+-') .. string.format('%.0f', ids.number_of(id) - 1)
end

-- The id of the last entry ever added to a stream, even if it has since been deleted.
function ids.last_added(key)
  if redis.call('EXISTS', key) == 0 then return '0-0' end
  local info = redis.call('XINFO', 'STREAM', key)
  for i = 1, #info, 2 do
    if info[i] == 'last-generated-id' then return info[i + 1] end
  end
end

function ids.last_id(key)
  local entry = redis.call('XREVRANGE', key, '+', '-', 'COUNT', 1)[1]
  return entry and entry[1] or ids.last_added(key)
end

-- The position just before the oldest entry that is kept.
function ids.start_id(key)
  local entry = redis.call('XRANGE', key, '-', '+', 'COUNT', 1)[1]
  return entry and ids.just_before(entry[1]) or ids.last_id(key)
end

-- Whether an id was made by a clock that was further ahead than nodes' clocks ever differ.
ids.AHEAD = 60000
function ids.is_ahead(id, now)
  return tonumber(string.match(id, '^%d+')) > now + ids.AHEAD
end

return ids
