-- Registers a player under a name that is free. Returns the record of the request that did so,
-- or false if the name is someone else's.
local players, names, tokens, request = unpack(KEYS)
local id, player, name, token, record, seconds = unpack(ARGV)

local earlier = redis.call('GET', request)
if earlier then return earlier end
local owner = redis.call('HGET', names, name)
if owner then return owner == id and record end

redis.call('HSET', players, id, player)
redis.call('HSET', names, name, id)
redis.call('HSET', tokens, token, id)
if seconds ~= '0' then redis.call('SET', request, record, 'EX', seconds) end
return record
