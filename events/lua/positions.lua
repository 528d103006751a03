-- Returns {start, end, {name, delivered, handled, pending}, ...} for one feed.
local reply = {start_id(KEYS[1]), last_id(KEYS[1])}
for name, group in pairs(groups_of(KEYS[1])) do
  reply[#reply + 1] = {name, group.delivered, group.handled, group.pending}
end
return reply
