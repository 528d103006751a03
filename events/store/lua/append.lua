-- Appends events to a game's stream and to the feed: all of them, or none.
-- Returns 1 once they are stored. Otherwise returns the game's state, to decide again from.
local game, version, hash, people_count, old_request = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local time, new_snapshot, new_request, request_seconds, deadline = unpack(ARGV, 6, 10)
local field, payer, first_event = ARGV[11], ARGV[12], 14 + ARGV[13]

-- The hash is checked too, because a failover can give a version to a different event.
local head = newest(stream)
local unchanged = version == '0'
if head then
  unchanged = head[1] == version .. '-0' and string.find(head[2][2], hash, 1, true)
end

if not unchanged
  or redis.call('HLEN', people) ~= tonumber(people_count)
  or (redis.call('GET', request) or '') ~= old_request
then
  -- The first entry holds the append's random id. If it is there, only the reply was lost.
  local id = (version + 1) .. '-0'
  local taken = redis.call('XRANGE', stream, id, id)[1]
  if taken and taken[2][2] == ARGV[first_event] then return 1 end
  return state()
end

-- Redis does not roll a script back, so whatever could fail must fail before the first write.
-- These reads do when a key has the wrong type, and the first XADD does when memory is full.
local last = last_id(feed)
redis.call('ZCARD', deadlines)
if deadline == '' then redis.call('ZCARD', ended) end
if deadline == '' or payer ~= '' then redis.call('HLEN', payers) end

-- Each feed id carries the next number. Within one millisecond, Redis counts on by itself.
local last_time = tonumber(string.match(last, '^%d+'))
local id_time = math.max(last_time, tonumber(time))
if is_ahead(last, tonumber(time)) then
  -- Ids cannot go back. They creep on, at a tenth of real time, so that the clock catches up and
  -- a number that is used again after a restore still gets another id.
  local now = redis.call('TIME')
  id_time = last_time + (now[1] * 100 + math.floor(now[2] / 10000) - last_time) % AHEAD
end
local prefix = string.format('%.0f-', id_time)
local feed_id, next_id = string.format('%s%d', prefix, number_of(last) + 1), prefix .. '*'
local call, ARGV = redis.call, ARGV
version = tonumber(version)
for i = first_event, #ARGV, 3 do
  version = version + 1
  call('XADD', stream, version, field, ARGV[i])
  call('XADD', feed, feed_id, 'game', game, 'type', ARGV[i + 1], 'event', ARGV[i + 2])
  feed_id = next_id
end

if first_event > 14 then call('HSET', people, unpack(ARGV, 14, first_event - 1)) end
if payer ~= '' then call('HSET', payers, game, payer) end
if new_request ~= '' then call('SET', request, new_request, 'EX', request_seconds) end
write_derived(game, time, new_snapshot, deadline)
return 1
