local accounts = {}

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

-- Registers a player. Returns the record of the request that did so, or the code of a refusal.
function accounts.register()
  local record, seconds, account, name_is_taken = ARGV[1], ARGV[2], cjson.decode(ARGV[3]), ARGV[4]

  local earlier = redis.call('GET', request)
  if earlier then return earlier end
  if redis.call('HEXISTS', players, account.id) == 1 then return record end
  if redis.call('HEXISTS', external_ids, account.external_id) == 1 then return 'external_id_taken' end
  if name_is_taken == '1' or redis.call('HEXISTS', names, account.name) == 1 then
    return 'name_taken'
  end
  return store(account, record, seconds)
end

-- Changes an account, unless it has changed since it was read.
-- Returns the record of the request that did so, or false.
function accounts.replace()
  local record, seconds, new, old = ARGV[1], ARGV[2], cjson.decode(ARGV[3]), cjson.decode(ARGV[4])

  local earlier = redis.call('GET', request)
  if earlier then return earlier end
  local row = redis.call('HGET', players, old.id)
  if row == new.row then return record end
  if row ~= old.row then return false end
  unlink(old)
  return store(new, record, seconds)
end

-- Adds whatever should point to these accounts. One that has changed since was linked by the change.
function accounts.reindex()
  for _, text in ipairs(ARGV) do
    local account = cjson.decode(text)
    if redis.call('HGET', players, account.id) == account.row then link(account) end
  end
end

-- Whether the index has the given mark, and a name for each account. An erased account counts too,
-- since it is indexed under the empty name.
function accounts.is_indexed()
  if redis.call('ZLEXCOUNT', index, '[' .. ARGV[1], '[' .. ARGV[1]) == 0 then return false end
  return redis.call('ZLEXCOUNT', index, '[name|', '(name}') >= redis.call('HLEN', players)
end

return accounts
