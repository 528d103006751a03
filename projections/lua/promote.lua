-- Makes the draft projections, which are the first half of KEYS, the live ones.
local half, stamp = #KEYS / 2, ARGV[1]
if redis.call('HGET', KEYS[half + 1], 'stamp') == stamp then return 1 end
if redis.call('HGET', KEYS[1], 'stamp') ~= stamp then return 0 end
for i = 1, half do
  redis.call('UNLINK', KEYS[half + i])
  if redis.call('EXISTS', KEYS[i]) == 1 then redis.call('RENAME', KEYS[i], KEYS[half + i]) end
end
return 1
