-- Registers a player. Returns the record of the request that did so, or the code of a refusal.
local record, seconds, account, name_is_taken = ARGV[1], ARGV[2], cjson.decode(ARGV[3]), ARGV[4]

local earlier = redis.call('GET', request)
if earlier then return earlier end
if redis.call('HEXISTS', players, account.id) == 1 then return record end
if redis.call('HEXISTS', external_ids, account.external_id) == 1 then return 'external_id_taken' end
if name_is_taken == '1' or redis.call('HEXISTS', names, account.name) == 1 then
  return 'name_taken'
end
return store(account, record, seconds)
