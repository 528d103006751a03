-- Charges an address for its minute's work and its day's bytes. What it owes is always added.
-- The cost of work that is yet to be done is added only if the minute's total is under `ceiling`.
-- Returns {whether it was, the minute's total and milliseconds left, the same for the day}.
local minute, day = KEYS[1], KEYS[2]
local owed, bytes, cost, ceiling = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]

local function add(key, amount, seconds)
  -- It was made while the clock was ahead, and would last as long as that jump.
  if redis.call('PTTL', key) > seconds * 1000 then redis.call('DEL', key) end
  if amount == 0 then return tonumber(redis.call('GET', key) or 0) end
  local total = redis.call('INCRBY', key, amount)
  if total == amount then redis.call('EXPIRE', key, seconds) end
  return total
end

local used = add(minute, owed, 60)
local allowed = used < tonumber(ceiling)
if allowed then used = add(minute, cost, 60) end
local written = add(day, bytes, 86400)
return {allowed and 1 or 0, used, redis.call('PTTL', minute), written, redis.call('PTTL', day)}
