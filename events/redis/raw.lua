local raw = {}

-- Adds entries to a stream under their own ids. As one script, they share one fsync.
-- ARGV has the number of fields and their names, and then each entry's id and values.
function raw.copy()
  local stream, call, ARGV = KEYS[1], redis.call, ARGV
  local count, fields = tonumber(ARGV[1]), {}
  local first = count + 2
  for i = 1, count do fields[2 * i - 1], fields[2 * i] = ARGV[1 + i], ARGV[first + i] end

  -- If this very first entry is there, only the reply was lost.
  local taken = call('XRANGE', stream, ARGV[first], ARGV[first])[1]
  if taken and table.concat(taken[2]) == table.concat(fields) then return end

  for at = first, #ARGV, count + 1 do
    for i = 1, count do fields[2 * i] = ARGV[at + i] end
    call('XADD', stream, ARGV[at], unpack(fields))
  end
end

return raw
