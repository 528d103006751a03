local journal = {}

-- Returns the stream entries that the journal's index has in some ranges, in no order.
-- ARGV: the command that reads a range, how many to take from each, and then the ranges' bounds.
function journal.find()
  local entries, index = KEYS[1], KEYS[2]
  local found = {}
  for i = 3, #ARGV, 2 do
    for _, member in ipairs(redis.call(ARGV[1], index, ARGV[i], ARGV[i + 1], 'LIMIT', 0, ARGV[2])) do
      local id = string.match(member, '([1-9]%d*)$') .. '-0'
      found[#found + 1] = redis.call('XRANGE', entries, id, id)[1]
    end
  end
  return found
end

return journal
