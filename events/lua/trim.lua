-- Drops the oldest entries of a feed, at most `step` of them, and returns how many.
local feed, old_before, cap, step = KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local length = redis.call('XLEN', feed)
local start = number_of(start_id(feed))

local newest_old = redis.call('XREVRANGE', feed, old_before, '-', 'COUNT', 1)[1]
local drop = newest_old and number_of(newest_old[1]) - start or 0
for _, group in pairs(groups_of(feed)) do
  -- A group that has been passed already must catch up by export, and holds nothing back.
  local handled = number_of(group.handled) - start
  if handled >= 0 then drop = math.min(drop, handled) end
end
drop = math.min(math.max(drop, length - cap), step, length)

if drop <= 0 then return 0 end
return redis.call('XTRIM', feed, 'MAXLEN', length - drop)
