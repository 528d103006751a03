local ids = require('events.store.entry_ids')
local feeds = require('events.consumers.feed')
local groups = {}

-- What XINFO says of a feed's groups, or of a group's consumers: each one's fields, by its name.
local function xinfo(...)
  local found = {}
  for _, fields in ipairs(redis.call('XINFO', ...)) do
    local info = {}
    for i = 1, #fields, 2 do info[fields[i]] = fields[i + 1] end
    found[info.name] = info
  end
  return found
end

-- The consumer groups of one feed, by name. Everything up to `handled` has been acknowledged.
function groups.of(feed)
  local found = redis.call('EXISTS', feed) == 1 and xinfo('GROUPS', feed) or {}
  for name, group in pairs(found) do
    group.delivered = group['last-delivered-id']
    group.handled = group.pending > 0 and ids.just_before(redis.call('XPENDING', feed, name)[2]) or group.delivered
  end
  return found
end

-- Returns a group. One that the feed lacks, as after a failover, is made at the position.
function groups.find_or_make(feed, name, position)
  local group = groups.of(feed)[name]
  if not group then redis.call('XGROUP', 'CREATE', feed, name, position, 'MKSTREAM') end
  return group or {delivered = position, handled = position, pending = 0}
end

-- Returns a group's place. A group that is there already is moved to the position only when asked.
function groups.subscribe()
  local feed, name, position, move = KEYS[1], ARGV[1], ARGV[2], ARGV[3] == '1'
  if move and groups.of(feed)[name] then redis.call('XGROUP', 'DESTROY', feed, name) end
  return groups.find_or_make(feed, name, position).delivered
end

-- Returns {start, end, {name, delivered, handled, pending, lost}, ...} for one feed.
function groups.positions()
  local reply = {ids.start_id(KEYS[1]), ids.last_id(KEYS[1])}
  for name, group in pairs(groups.of(KEYS[1])) do
    local lost = feeds.validity(KEYS[1], KEYS[2], group.delivered) == 'lost'
    reply[#reply + 1] = {name, group.delivered, group.handled, group.pending, lost and 1 or 0}
  end
  return reply
end

-- Removes the names of consumers that hold nothing and have been idle. Redis keeps them for ever.
-- The arguments are each group's name and milliseconds.
function groups.remove_idle_consumers()
  local feed, found = KEYS[1], groups.of(KEYS[1])
  for i = 1, #ARGV, 2 do
    for _, info in pairs(found[ARGV[i]] and xinfo('CONSUMERS', feed, ARGV[i]) or {}) do
      if info.pending == 0 and info.idle >= tonumber(ARGV[i + 1]) then
        redis.call('XGROUP', 'DELCONSUMER', feed, ARGV[i], info.name)
      end
    end
  end
end

return groups
