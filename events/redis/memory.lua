local memory = {}

-- Lets the rest of a script write in a full Redis, which refuses only a script's first write, and
-- never one that deletes. `key` is one of the script's hashes or sorted sets.
-- Nothing may really be deleted here. While a Cluster moves a slot, a key that has been emptied
-- counts as moved, and Redis would end the script at its next use.
function memory.write_even_if_full(key)
  local is_hash = redis.call('TYPE', key).ok == 'hash'
  redis.call(is_hash and 'HDEL' or 'ZREM', key, '')
end

return memory
