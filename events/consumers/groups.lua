local ids = require('events.store.entry_ids')
local feeds = require('events.consumers.feed')
local groups = {}

-- The consumer groups of one feed, by name.
function groups.of(feed)
  local found = {}
  if redis.call('EXISTS', feed) == 0 then return found end
  for _, fields in ipairs(redis.call('XINFO', 'GROUPS', feed)) do
    local info = {}
    for i = 1, #fields, 2 do info[fields[i]] = fields[i + 1] end
    local group = {delivered = info['last-delivered-id'], pending = info['pending']}
    -- Everything up to `handled` has been acknowledged.
    group.handled = group.delivered
    if group.pending > 0 then
      local oldest = redis.call('XPENDING', feed, info['name'])[2]
      group.handled = string.match(oldest, '^%d+-') .. string.format('%d', ids.number_of(oldest) - 1)
    end
    found[info['name']] = group
  end
  return found
end

-- Puts a group at a position. A group that is there already is moved only when asked.
function groups.subscribe()
  local feed, name, position, move = KEYS[1], ARGV[1], ARGV[2], ARGV[3] == '1'
  if groups.of(feed)[name] then
    if not move then return 0 end
    redis.call('XGROUP', 'DESTROY', feed, name)
  end
  redis.call('XGROUP', 'CREATE', feed, name, position, 'MKSTREAM')
  return 1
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
    for _, fields in ipairs(found[ARGV[i]] and redis.call('XINFO', 'CONSUMERS', feed, ARGV[i]) or {}) do
      local info = {}
      for j = 1, #fields, 2 do info[fields[j]] = fields[j + 1] end
      if info.pending == 0 and info.idle >= tonumber(ARGV[i + 1]) then
        redis.call('XGROUP', 'DELCONSUMER', feed, ARGV[i], info.name)
      end
    end
  end
end

return groups
