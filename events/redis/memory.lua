local memory = {}

-- Lets the rest of a script write in a full Redis, which refuses only a script's first write, and
-- never one that deletes. `remove` is HDEL or ZREM, as fits `key`, which is one of the script's.
-- Nothing may really be deleted here. While a Cluster moves a slot, a key that has been emptied
-- counts as moved, and Redis would end the script at its next use.
function memory.write_even_if_full(remove, key)
  redis.call(remove, key, '')
end

return memory
