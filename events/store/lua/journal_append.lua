-- Appends one entry to the journal, with what lies beside it, if the journal still ends as expected.
-- Returns 1 once it is stored, and otherwise 0.
local entries, index, texts, receipts = unpack(KEYS)
local version, previous_hash, entry, append_id, request, text, given, notice = unpack(ARGV, 1, 8)
local id = version .. '-0'

-- If an entry is there with this append's random id, only the reply was lost.
local taken = redis.call('XRANGE', entries, id, id)[1]
if taken then return taken[2][4] == append_id and 1 or 0 end
local head = redis.call('XREVRANGE', entries, '+', '-', 'COUNT', 1)[1]
if version ~= '1' and not (head and string.find(head[2][2], previous_hash, 1, true)) then return 0 end

-- Redis does not roll a script back, so a key of the wrong type must fail before the first write.
redis.call('ZCARD', index)
redis.call('HLEN', texts)
redis.call('HLEN', receipts)
redis.call('XADD', entries, id, 'entry', entry, 'append', append_id, 'request', request)
if text ~= '' then redis.call('HSET', texts, version, text) end
if given ~= '' then redis.call('HSET', receipts, version, given) end
if notice ~= '' then redis.call('HSET', texts, '-' .. version, notice) end
for i = 9, #ARGV do redis.call('ZADD', index, 0, ARGV[i]) end
return 1
