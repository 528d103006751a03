-- An account is a row in `players`, and what points to it from the other keys.
-- It comes as JSON of texts only: {id, row, token, external_id, name, members}. '' means none.
local players, index, names, tokens, external_ids, request = unpack(KEYS)

local function pointers(account)
  return {[names] = account.name, [tokens] = account.token, [external_ids] = account.external_id}
end

local function link(account)
  for key, field in pairs(pointers(account)) do
    if field ~= '' then redis.call('HSETNX', key, field, account.id) end
  end
  for _, member in ipairs(account.members) do redis.call('ZADD', index, 0, member) end
end

local function unlink(account)
  -- ZREM first, which a full Redis takes, so that it then takes the rest of the script too.
  redis.call('ZREM', index, unpack(account.members))
  for key, field in pairs(pointers(account)) do
    if redis.call('HGET', key, field) == account.id then redis.call('HDEL', key, field) end
  end
end

local function store(account, record, seconds)
  redis.call('HSET', players, account.id, account.row)
  link(account)
  if seconds ~= '0' then redis.call('SET', request, record, 'EX', seconds) end
  return record
end
