local memory = require('events.redis.memory')
local client = {}

-- Changes a field of a hash, unless it has changed since it was read. '' stands for no value.
function client.swap()
  local hash, field, old, new = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
  local found = redis.call('HGET', hash, field) or ''
  if found ~= old or found == new then return found == new end
  memory.write_even_if_full('HDEL', hash)
  if new == '' then redis.call('HDEL', hash, field) else redis.call('HSET', hash, field, new) end
  return true
end

return client
