-- Moves a group's new entries into its backlog, while fewer than `most` wait there.
-- Returns 'done', 'more', 'full', or 'missed' if it had to go on from the oldest entry.
local start, most, now = ARGV[4], tonumber(ARGV[5]), tonumber(ARGV[6])
local group, why_not = group_from(start)
if why_not then
  -- A restored reader can start in lost history. What was added since has later ids.
  local before = why_not == 'lost' and redis.call('XREVRANGE', feed, group.delivered, '-', 'COUNT', 1)[1]
  redis.call('XGROUP', 'SETID', feed, name, before and before[1] or start_id(feed))
  return why_not == 'lost' and 'more' or 'missed'
end
local room = most - redis.call('ZCOUNT', due, '-inf', '(' .. whole(PARKED))
if room <= 0 then return 'full' end
return scan(group, room, function(entry) hold(entry[1], 0, now, '', entry[2][6]) end) and 'more' or 'done'
