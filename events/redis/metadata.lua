local metadata = {}

-- Raises a number in a hash, and returns the stored number.
function metadata.raise()
  local stored = tonumber(redis.call('HGET', KEYS[1], ARGV[1]) or 1)
  if stored >= tonumber(ARGV[2]) then return stored end
  redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
  return tonumber(ARGV[2])
end

-- Sets a field of a hash unless it is set, and returns the stored value.
function metadata.set_default()
  local stored = redis.call('HGET', KEYS[1], ARGV[1])
  if stored then return stored end
  -- Archiving sets a field, and must work when memory is full. Redis then refuses only a
  -- script's first write, and never one that deletes.
  redis.call('HDEL', KEYS[1], ARGV[1])
  redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
  return ARGV[2]
end

return metadata
