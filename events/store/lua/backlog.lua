-- A reader's backlog: deliveries that are kept apart from the feed, and so outlive retention.
-- `held` maps an entry's id to '<attempts> <waiting or parked> <the last error>\n<the event>'.
-- `due` scores each id by when to try it next. Parked ones lie above all times, in order of number.
local held, due = KEYS[#KEYS - 1], KEYS[#KEYS]
local PARKED, LONGEST_WAIT = 2 ^ 52, 2 * 86400000

local function whole(number) return string.format('%.0f', number) end

-- ZREM first, which a full Redis takes, so that it then takes the rest of the script too.
-- Readers must go on there, since retention frees memory only behind them.
local function schedule(id, score)
  redis.call('ZREM', due, id)
  redis.call('ZADD', due, whole(score), id)
end

-- With no time, it is parked.
local function hold(id, attempts, time, error, event)
  schedule(id, time or PARKED + number_of(id))
  redis.call('HSET', held, id, attempts .. (time and ' waiting ' or ' parked ') .. error .. '\n' .. event)
end

local function look(id)
  local value = redis.call('HGET', held, id) or ''
  local attempts, state, error, event = string.match(value, '^(%d+) (%a+) ([^\n]*)\n(.*)$')
  return tonumber(attempts), error, event, state == 'parked'
end

local function due_ids(now, limit)
  local ids = redis.call('ZRANGEBYSCORE', due, '-inf', whole(now), 'LIMIT', 0, limit)
  if #ids > 0 then return ids end
  -- These were put off by a clock that was ahead.
  return redis.call('ZRANGEBYSCORE', due, whole(now + LONGEST_WAIT), '(' .. whole(PARKED), 'LIMIT', 0, limit)
end
