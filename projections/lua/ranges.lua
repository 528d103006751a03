-- Reads several ranges of the index at one instant, so a game that changes status is seen once.
local found = {}
for i = 2, #ARGV, 2 do
  found[#found + 1] = redis.call('ZREVRANGEBYLEX', KEYS[1], ARGV[i], ARGV[i + 1], 'LIMIT', 0, ARGV[1])
end
return found
