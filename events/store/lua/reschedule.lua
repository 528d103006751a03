-- Gives these deliveries a place in `due` if they have none, as after a restore.
-- One whose number is past `last` was copied by a backup that does not have its event.
local last = tonumber(ARGV[1])
for i = 2, #ARGV do
  local id = ARGV[i]
  local _, _, event, is_parked = look(id)
  if number_of(id) > last and not redis.call('ZSCORE', due, id) then
    redis.call('HDEL', held, id)
  elseif event then
    redis.call('ZADD', due, 'NX', whole(is_parked and PARKED + number_of(id) or 0), id)
  end
end
