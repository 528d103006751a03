-- All that a decision starts from, read at one instant.
local stream, people, snapshot, request, feed, deadlines, ended, payers = unpack(KEYS)

local function newest(key)
  return redis.call('XREVRANGE', key, '+', '-', 'COUNT', 1)[1]
end

local function state()
  return {
    newest(stream) or false,
    redis.call('HGETALL', people),
    redis.call('GET', snapshot),
    redis.call('GET', request),
  }
end
