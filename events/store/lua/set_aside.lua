-- Moves a group's new entries into its backlog, while fewer than `most` wait there.
-- Returns 'missed' if it had to go on from the oldest entry, and otherwise whether there is more.
local start, most, now = ARGV[4], tonumber(ARGV[5]), tonumber(ARGV[6])
local group, why_not = group_from(start)
if why_not then
  redis.call('XGROUP', 'SETID', feed, name, start_id(feed))
  return 'missed'
end
local room = most - redis.call('ZCOUNT', due, '-inf', '(' .. whole(PARKED))
if room <= 0 then return 0 end
return scan(group, room, function(entry) hold(entry[1], 0, now, '', entry[2][6]) end) and 1 or 0
