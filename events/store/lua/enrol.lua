-- Puts a group at a position. A group that is there already is moved only when asked.
local feed, name, position, move = KEYS[1], ARGV[1], ARGV[2], ARGV[3] == '1'
if groups_of(feed)[name] then
  if not move then return 0 end
  redis.call('XGROUP', 'DESTROY', feed, name)
end
redis.call('XGROUP', 'CREATE', feed, name, position, 'MKSTREAM')
return 1
