-- Takes apart the one read model that all projections once shared, so that each part can answer
-- until its projection has been built. KEYS are the old checkpoint, then triples of an old key,
-- the key that it becomes and that key's checkpoint, and then old keys that only go.
local triples = tonumber(ARGV[1])
local cursor = redis.call('HGET', KEYS[1], 'cursor')
local rolled_back = redis.call('EXISTS', KEYS[1]) + redis.call('EXISTS', KEYS[4]) == 2
local adopt = cursor and cursor ~= '' and not redis.call('HGET', KEYS[1], 'torn')
for i = 2, 3 * triples, 3 do
  local old, new, checkpoint = KEYS[i], KEYS[i + 1], KEYS[i + 2]
  local generation = redis.call('HGET', checkpoint, 'generation')
  if adopt and (not generation or generation == ARGV[2]) then
    if redis.call('EXISTS', old) == 1 then redis.call('RENAME', old, new) end
    redis.call('HSET', checkpoint, 'stamp', ARGV[2], 'generation', ARGV[2], 'version', 0, 'cursor', cursor)
  end
  if redis.call('EXISTS', old) == 1 then redis.call('UNLINK', old) end
end
for i, key in ipairs(KEYS) do
  if (i == 1 or i > 3 * triples + 1) and redis.call('EXISTS', key) == 1 then redis.call('UNLINK', key) end
end
return rolled_back and 1 or 0
