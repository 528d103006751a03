local ids = require('events.store.entry_ids')
local feeds = {}

-- Says whether a reader can go on from a position: 'kept', 'trimmed' or 'lost'.
-- After a restore or a failover the numbers are used again, but with later milliseconds.
-- `last_trimmed` is the key that has the id of the newest entry that retention dropped.
function feeds.validity(feed, last_trimmed, position)
  local function has(id) return redis.call('XRANGE', feed, id, id)[1] ~= nil end
  local number, start = ids.number_of(position), ids.number_of(ids.start_id(feed))
  if number < start then return 'trimmed' end
  if number == 0 or has(position) then return 'kept' end
  -- A position just before an entry is written with that entry's milliseconds.
  if has(string.match(position, '^%d+-') .. string.format('%.0f', number + 1)) then return 'kept' end
  if number > start then return 'lost' end

  local dropped = redis.call('XLEN', feed) == 0 and ids.last_added(feed) or redis.call('GET', last_trimmed)
  return dropped and ids.number_of(dropped) == number and dropped ~= position and 'lost' or 'kept'
end

-- Reads the feed after a position, keeping the types asked for.
-- Returns 'trimmed' or 'lost' if the reader cannot go on from there, and otherwise
-- {the entries, the new position, whether there may be more}.
function feeds.read()
  local feed, position, limit, scan = KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
  local wanted = {}
  for i = 4, #ARGV do wanted[ARGV[i]] = true end

  if position == '' then position = ids.start_id(feed) end
  local validity = feeds.validity(feed, KEYS[2], position)
  if validity ~= 'kept' then return validity end

  local entries = redis.call('XRANGE', feed, '(' .. position, '+', 'COUNT', scan)
  local found = {}
  for _, entry in ipairs(entries) do
    if #found == limit then return {found, position, 1} end
    position = entry[1]
    if #ARGV == 3 or wanted[entry[2][4]] then found[#found + 1] = entry end
  end
  return {found, position, #entries == scan and 1 or 0}
end

function feeds.bounds()
  return {ids.start_id(KEYS[1]), ids.last_id(KEYS[1]), redis.call('XLEN', KEYS[1])}
end

return feeds
