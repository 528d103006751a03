-- The consumer groups of one feed, by name.
local function groups_of(feed)
  local groups = {}
  if redis.call('EXISTS', feed) == 0 then return groups end
  for _, fields in ipairs(redis.call('XINFO', 'GROUPS', feed)) do
    local info = {}
    for i = 1, #fields, 2 do info[fields[i]] = fields[i + 1] end
    local group = {delivered = info['last-delivered-id'], pending = info['pending']}
    -- Everything up to `handled` has been acknowledged.
    group.handled = group.delivered
    if group.pending > 0 then
      local oldest = redis.call('XPENDING', feed, info['name'])[2]
      group.handled = string.match(oldest, '^%d+-') .. string.format('%d', number_of(oldest) - 1)
    end
    groups[info['name']] = group
  end
  return groups
end
