-- Writes again what an append derives from a game, unless the game has moved on since.
local game, version, time, new_snapshot, deadline = unpack(ARGV)
local head = newest(stream)
if not head or head[1] ~= version .. '-0' then return 0 end
write_derived(game, time, new_snapshot, deadline)
return 1
