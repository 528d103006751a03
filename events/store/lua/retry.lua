-- Makes up to `limit` deliveries due now, of those with a score in a range. Returns their number.
local low, high, limit, now = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local ids = redis.call('ZRANGEBYSCORE', due, low, high, 'LIMIT', 0, limit)
for _, id in ipairs(ids) do
  local attempts, error, event, is_parked = look(id)
  hold(id, is_parked and 0 or attempts, now, error, event)
end
return #ids
