local models = {}

-- Empties a shadow read model, and gives it a checkpoint at which nothing has been read.
function models.begin()
  redis.call('UNLINK', unpack(KEYS))
  redis.call('HSET', KEYS[1], 'stamp', ARGV[1], 'generation', ARGV[1], ARGV[2], ARGV[3])
end

-- Makes a shadow read model, which is the first half of KEYS, the live one.
function models.promote()
  local half, generation = #KEYS / 2, ARGV[1]
  local shadow = redis.call('HMGET', KEYS[1], 'generation', 'broken')
  if shadow[1] ~= generation or shadow[2] then
    -- If it is live already, only the reply was lost.
    return redis.pcall('HGET', KEYS[half + 1], 'generation') == generation and 1 or 0
  end
  for i = 1, half do
    redis.call('UNLINK', KEYS[half + i])
    if redis.call('EXISTS', KEYS[i]) == 1 then redis.call('RENAME', KEYS[i], KEYS[half + i]) end
  end
  return 1
end

return models
