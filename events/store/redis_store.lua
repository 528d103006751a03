local ids = require('events.store.entry_ids')
local store = {}

-- Reads the commands that start at ARGV[at], on the keys from KEYS[key] on. First comes how many
-- there are, and then each one's name, number of arguments, and arguments.
local function commands(at, key)
  local list = {}
  for i = 1, tonumber(ARGV[at]) do
    local last = at + 2 + ARGV[at + 2]
    list[i], at = {ARGV[at + 1], KEYS[key + i - 1], unpack(ARGV, at + 3, last)}, last
  end
  return list, at + 1, key + #list
end

local function newest(stream)
  return redis.call('XREVRANGE', stream, '+', '-', 'COUNT', 1)[1]
end

local function head(stream, lookups)
  local reply = {newest(stream) or false}
  for i, lookup in ipairs(lookups) do reply[i + 1] = redis.call(unpack(lookup)) end
  return reply
end

local function is_as_expected(stream, version, hash, conditions)
  for _, condition in ipairs(conditions) do
    local expected = table.remove(condition)
    if tostring(redis.call(unpack(condition)) or '') ~= expected then return false end
  end
  local last = newest(stream)
  if not last then return version == '0' end
  return last[1] == version .. '-0' and string.find(last[2][2], hash, 1, true)
end

-- Returns the id for a feed's next entry, and one with which Redis numbers those after it.
local function next_ids(feed, time)
  local last = ids.last_id(feed)
  local last_time = tonumber(string.match(last, '^%d+'))
  local id_time = math.max(last_time, time)
  if ids.is_ahead(last, time) then
    -- Ids cannot go back. They creep on, at a tenth of real time, so that the clock catches up and
    -- a number that is used again after a restore still gets another id.
    local now = redis.call('TIME')
    id_time = last_time + (now[1] * 100 + math.floor(now[2] / 10000) - last_time) % ids.AHEAD
  end
  local prefix = string.format('%.0f-', id_time)
  return string.format('%s%d', prefix, ids.number_of(last) + 1), prefix .. '*'
end

-- Returns {the stream's newest entry, then what each lookup gives}, all at one instant.
function store.head()
  return head(KEYS[1], (commands(1, 2)))
end

-- Appends entries, publishes them and makes the attached writes: all of that, or nothing.
-- Returns 1 once that is done, and otherwise the same as `head`.
function store.append()
  local call, ARGV, stream, feed = redis.call, ARGV, KEYS[1], KEYS[2]
  local version, hash, time, label, subject = unpack(ARGV, 1, 5)
  local conditions, lookups, writes, at, key
  conditions, at, key = commands(6, 3)
  lookups, at, key = commands(at, key)
  writes, at = commands(at, key)

  if not is_as_expected(stream, version, hash, conditions) then
    -- If this append's first entry is there, only the reply was lost.
    local id = (version + 1) .. '-0'
    local taken = ARGV[at] and call('XRANGE', stream, id, id)[1]
    if taken and table.concat(taken[2]) == table.concat(ARGV, '', at + 1, at + ARGV[at]) then return 1 end
    return head(stream, lookups)
  end

  -- Redis does not roll a script back, so whatever could fail must fail before the first write.
  -- These reads do when a key has the wrong type, and the first XADD does when memory is full.
  local feed_id, later_id
  if feed ~= stream then feed_id, later_id = next_ids(feed, tonumber(time)) end
  for _, write in ipairs(writes) do
    local count = ({H = 'HLEN', Z = 'ZCARD'})[string.sub(write[1], 1, 1)]
    if count then call(count, write[2]) end
  end

  -- Each entry is its number of fields and values, then those, and then its type and message.
  version = tonumber(version)
  while ARGV[at] do
    local last = at + ARGV[at]
    version = version + 1
    call('XADD', stream, version, unpack(ARGV, at + 1, last))
    if feed_id then
      call('XADD', feed, feed_id, label, subject, 'type', ARGV[last + 1], 'event', ARGV[last + 2])
      feed_id, last = later_id, last + 2
    end
    at = last + 1
  end
  for _, write in ipairs(writes) do call(unpack(write)) end
  return 1
end

-- Returns the id of a stream's last entry if that entry has been deleted, and otherwise false.
function store.deleted_end()
  local added = ids.last_added(KEYS[1])
  return added ~= ids.last_id(KEYS[1]) and added
end

return store
