-- Notes a failed attempt, and when the next is due. With no time, the delivery is parked.
local id, attempts, time, error = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
local _, _, event = look(id)
if event then hold(id, attempts, time, error, event) end
