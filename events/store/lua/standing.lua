-- Says whether a reader can go on from a position: 'kept', 'trimmed' or 'lost'.
-- After a restore or a failover the numbers are used again, but with later milliseconds.
-- `last_trimmed` is the key that has the id of the newest entry that retention dropped.
local function standing_of(feed, last_trimmed, position)
  local function has(id) return redis.call('XRANGE', feed, id, id)[1] ~= nil end
  local number, start = number_of(position), number_of(start_id(feed))
  if number < start then return 'trimmed' end
  if number == 0 or has(position) then return 'kept' end
  -- A position just before an entry is written with that entry's milliseconds.
  if has(string.match(position, '^%d+-') .. string.format('%.0f', number + 1)) then return 'kept' end
  if number > start then return 'lost' end

  local dropped = redis.call('XLEN', feed) == 0 and last_added(feed) or redis.call('GET', last_trimmed)
  return dropped and number_of(dropped) == number and dropped ~= position and 'lost' or 'kept'
end
