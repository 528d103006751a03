local allowance = {}

-- Charges an address. KEYS are its counters, and ARGV has for each: its window in seconds, what is
-- owed, the cost of work that is yet to be done, and the ceiling below which that work is allowed.
-- Returns {whether it is allowed, then each counter's total and the milliseconds left of it}.
function allowance.spend()
  local function add(key, amount, seconds)
    -- It was made while the clock was ahead, and would last as long as that jump.
    if redis.call('PTTL', key) > seconds * 1000 then redis.call('DEL', key) end
    if amount == '0' then return tonumber(redis.call('GET', key) or 0) end
    local total = redis.call('INCRBY', key, amount)
    if total == tonumber(amount) then redis.call('EXPIRE', key, seconds) end
    return total
  end

  local reply = {1}
  for i, key in ipairs(KEYS) do
    local seconds, owed, _, ceiling = unpack(ARGV, 4 * i - 3, 4 * i)
    if add(key, owed, seconds) >= tonumber(ceiling) then reply[1] = 0 end
  end
  for i, key in ipairs(KEYS) do
    local seconds, _, cost = unpack(ARGV, 4 * i - 3, 4 * i)
    reply[i + 1] = {add(key, reply[1] == 1 and cost or '0', seconds), redis.call('PTTL', key)}
  end
  return reply
end

return allowance
