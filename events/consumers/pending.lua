-- A reader's pending deliveries, which are kept apart from the feed, and so outlive retention.
-- `held` maps an entry's id to '<attempts> <waiting or parked> <the last error>\n<the event>'.
-- `due` scores each id by when to try it next. Parked ones lie above all times, in order of number.
-- Those two are the last keys of every script that uses this module.
local ids = require('events.store.entry_ids')
local memory = require('events.redis.memory')
local held, due = KEYS[#KEYS - 1], KEYS[#KEYS]
local pending = {}

local PARKED, LONGEST_WAIT = 2 ^ 52, 2 * 86400000

local function whole(number) return string.format('%.0f', number) end

-- Readers must go on in a full Redis, since retention frees memory only behind them.
local function schedule(id, score)
  memory.write_even_if_full('ZREM', due)
  redis.call('ZADD', due, whole(score), id)
end

-- With no time, it is parked.
function pending.hold(id, attempts, time, error, event)
  schedule(id, time or PARKED + ids.number_of(id))
  redis.call('HSET', held, id, attempts .. (time and ' waiting ' or ' parked ') .. error .. '\n' .. event)
end

function pending.look(id)
  local value = redis.call('HGET', held, id) or ''
  local attempts, state, error, event = string.match(value, '^(%d+) (%a+) ([^\n]*)\n(.*)$')
  return tonumber(attempts), error, event, state == 'parked'
end

function pending.due_ids(now, limit)
  local found = redis.call('ZRANGEBYSCORE', due, '-inf', whole(now), 'LIMIT', 0, limit)
  if #found > 0 then return found end
  -- These were put off by a clock that was ahead.
  return redis.call('ZRANGEBYSCORE', due, whole(now + LONGEST_WAIT), '(' .. whole(PARKED), 'LIMIT', 0, limit)
end

function pending.count_parked() return redis.call('ZCOUNT', due, whole(PARKED), '+inf') end

-- Takes the delivery that has been due for longest, until a time. Returns {id, attempts, error, event}.
function pending.claim()
  local id = pending.due_ids(tonumber(ARGV[1]), 1)[1]
  if not id then return false end
  schedule(id, tonumber(ARGV[2]))
  local attempts, error, event = pending.look(id)
  return {id, attempts, error, event}
end

-- Puts a delivery off until a time, unless it is due later already. Returns its event, if it is there.
function pending.extend()
  local id, time = ARGV[1], ARGV[2]
  local before = redis.call('ZSCORE', due, id)
  if before then schedule(id, math.max(tonumber(before), tonumber(time))) end
  return (select(3, pending.look(id)))
end

-- Notes a failed attempt, and when the next is due. With no time, the delivery is parked.
function pending.postpone()
  local id, attempts, time, error = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
  local _, _, event = pending.look(id)
  if event then pending.hold(id, attempts, time, error, event) end
end

-- Takes deliveries out of the pending ones, and returns how many it had.
function pending.finish(finished)
  finished = finished or ARGV
  if redis.call('EXISTS', held) == 0 then return 0 end
  redis.call('ZREM', due, unpack(finished))
  return redis.call('HDEL', held, unpack(finished))
end

-- Makes up to `limit` deliveries due now, of those with a score in a range. Returns their number.
function pending.retry()
  local low, high, limit, now = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
  local found = redis.call('ZRANGEBYSCORE', due, low, high, 'LIMIT', 0, limit)
  for _, id in ipairs(found) do
    local attempts, error, event, is_parked = pending.look(id)
    pending.hold(id, is_parked and 0 or attempts, now, error, event)
  end
  return #found
end

-- Returns {id, attempts, error, event, score} for each delivery with a score in a range.
function pending.list()
  local reply, found = {}, redis.call('ZRANGEBYSCORE', due, ARGV[1], ARGV[2], 'WITHSCORES', 'LIMIT', 0, ARGV[3])
  for i = 1, #found, 2 do
    local attempts, error, event = pending.look(found[i])
    reply[#reply + 1] = {found[i], attempts, error, event, tonumber(found[i + 1])}
  end
  return reply
end

-- Gives these deliveries a place in `due` if they have none, as after a restore.
-- One whose number is past `last` was copied by a backup that does not have its event.
function pending.reschedule()
  local last = tonumber(ARGV[1])
  for i = 2, #ARGV do
    local id = ARGV[i]
    local _, _, event, is_parked = pending.look(id)
    if ids.number_of(id) > last and not redis.call('ZSCORE', due, id) then
      redis.call('HDEL', held, id)
    elseif event then
      redis.call('ZADD', due, 'NX', whole(is_parked and PARKED + ids.number_of(id) or 0), id)
    end
  end
end

return pending
