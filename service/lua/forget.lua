-- Takes a player's name and token away.
local players, names, tokens = unpack(KEYS)
local id, player, name, token = unpack(ARGV)
redis.call('HDEL', tokens, token)
if redis.call('HGET', names, name) == id then redis.call('HDEL', names, name) end
redis.call('HSET', players, id, player)
