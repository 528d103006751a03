-- Drops the oldest entries of a feed, at most `step` of them, and returns how many.
local feed, old_before = KEYS[1], ARGV[1]
local cap, reader, step = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local length = redis.call('XLEN', feed)
local start_at = start_id(feed)
local start, drop = number_of(start_at), 0

-- Asked to search backwards from before its first entry, Redis walks the whole stream.
if tonumber(string.match(start_at, '^%d+')) <= tonumber(old_before) then
  local newest_old = redis.call('XREVRANGE', feed, old_before, '-', 'COUNT', 1)[1]
  if newest_old then drop = number_of(newest_old[1]) - start end
end
-- A tenth of the cap is left as room for a group that starts at the oldest entry.
drop = math.max(drop, length - cap + math.floor(cap / 10))

-- Whoever has been passed already must catch up another way, and holds nothing back.
local function spare_after(number)
  if number >= start then drop = math.min(drop, number - start) end
end
spare_after(reader)
for _, group in pairs(groups_of(feed)) do spare_after(number_of(group.handled)) end

drop = math.min(math.max(drop, length - cap), step, length)
if drop <= 0 then return 0 end
return redis.call('XTRIM', feed, 'MAXLEN', length - drop)
