local client = {}

-- Changes a field of a hash, unless it has changed since it was read. '' stands for no value.
function client.swap()
  local hash, field, old, new = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
  local found = redis.call('HGET', hash, field) or ''
  if found ~= old or found == new then return found == new end
  -- HDEL first, which a full Redis takes, so that it then takes the HSET too.
  redis.call('HDEL', hash, field)
  if new ~= '' then redis.call('HSET', hash, field, new) end
  return true
end

return client
