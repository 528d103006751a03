local raw = {}

-- Adds entries to a stream under their own ids. As one script, they share one fsync.
-- For each entry, ARGV has the number of its fields and values, its id, and then those.
function raw.copy()
  local stream, call, ARGV = KEYS[1], redis.call, ARGV

  -- If this very first entry is there, only the reply was lost.
  local taken = call('XRANGE', stream, ARGV[2], ARGV[2])[1]
  if taken and table.concat(taken[2]) == table.concat(ARGV, '', 3, 2 + ARGV[1]) then return end

  local at, count = 1, #ARGV
  while at < count do
    local last = at + 1 + ARGV[at]
    call('XADD', stream, unpack(ARGV, at + 1, last))
    at = last + 1
  end
end

return raw
