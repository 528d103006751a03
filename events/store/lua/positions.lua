-- Returns {start, end, {name, delivered, handled, pending, lost}, ...} for one feed.
local reply = {start_id(KEYS[1]), last_id(KEYS[1])}
for name, group in pairs(groups_of(KEYS[1])) do
  local lost = standing_of(KEYS[1], KEYS[2], group.delivered) == 'lost'
  reply[#reply + 1] = {name, group.delivered, group.handled, group.pending, lost and 1 or 0}
end
return reply
