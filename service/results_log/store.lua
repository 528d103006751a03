local store = {}

-- Writes fields of several hashes if other fields are as expected. Returns 1 if it did, and else 0.
-- ARGV[1] is the number of expected fields, and the writes follow those. Each of either is a key's
-- number, a field and a value, and the empty value stands for no field.
function store.commit()
  local first_write = 2 + 3 * ARGV[1]
  for at = 2, first_write - 1, 3 do
    local stored = redis.call('HGET', KEYS[tonumber(ARGV[at])], ARGV[at + 1])
    if (stored or '') ~= ARGV[at + 2] then return 0 end
  end

  -- Redis does not roll a script back, so a key of the wrong type must fail before the first write.
  for _, key in ipairs(KEYS) do redis.call('HLEN', key) end
  for at = first_write, #ARGV, 3 do
    local key, field, value = KEYS[tonumber(ARGV[at])], ARGV[at + 1], ARGV[at + 2]
    if value == '' then redis.call('HDEL', key, field) else redis.call('HSET', key, field, value) end
  end
  return 1
end

return store
