-- Removes the names of consumers that hold nothing and have been idle. Redis keeps them for ever.
-- The arguments are each group's name and milliseconds.
local feed, groups = KEYS[1], groups_of(KEYS[1])
for i = 1, #ARGV, 2 do
  for _, fields in ipairs(groups[ARGV[i]] and redis.call('XINFO', 'CONSUMERS', feed, ARGV[i]) or {}) do
    local info = {}
    for j = 1, #fields, 2 do info[fields[j]] = fields[j + 1] end
    if info.pending == 0 and info.idle >= tonumber(ARGV[i + 1]) then
      redis.call('XGROUP', 'DELCONSUMER', feed, ARGV[i], info.name)
    end
  end
end
